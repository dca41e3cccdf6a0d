#include "core/engine/wrappers.h"
#include "core/stages/batching/batcher.h"
#include "core/stages/holding.h"
#include "core/stages/rows.h"

// Taking batches apart.

namespace shapescope {
namespace {

using enum StageInfo::Group;

/// Under a record budget this many rows count as one record, so that vast batches do not keep a check busy.
constexpr Index rowsPerRecord = 1024;

DatasetPtr unbatched(DatasetPtr source, StepPtr step) {
    return datasetOf([source = std::move(source), step = std::move(step)](Run& run) {
        IteratorPtr examples =
            iteratorOf(run, step,
                       [cursor = Cursor(source->iterate(run)), rows = Rows(), lineage = Lineage(),
                        next = Index{0}](Element& element, std::size_t wanted) mutable {
                           while (next == rows.count()) {
                               if (!cursor.next(element, rows.count() == 0 ? 1 : wanted / rows.count()))
                                   return false;
                               if (element.failure)
                                   return true;
                               rows = Rows(element.components, "self");
                               lineage = std::move(element.lineage);
                               next = 0;
                           }
                           element.components.clear();
                           element.lineage = lineage.isBatch && std::ssize(*lineage.parts) == rows.count()
                                                 ? (*lineage.parts)[next]
                                                 : lineage;
                           rows.copyRow(next++, element.components);
                           return true;
                       });
        return budgeted(run, std::move(examples), step, rowsPerRecord);
    });
}

/// How many rows all the batches hold, if each is known to hold `each`.
Cardinality rowCountOf(const Cardinality& batches, const Dim& each) {
    return recounted(batches, [&](Index count) {
        Index rows = 0;
        if (count == Cardinality::infinite)
            return count;
        return !each.known() || __builtin_mul_overflow(count, each.size, &rows) ? Cardinality::unknown : rows;
    });
}

Value unbatch(Call& call) {
    const StageInput input(call);
    const RowsType rows = rowsTypeOf(call, input.type.element, "self");
    const DatasetType type{rows.row, rowCountOf(input.type.cardinality, rows.count), 0,
                           std::max(0, input.type.batchAxes - 1)};
    return emitDataset(call, {input.symbol}, type,
                       [step = call.step()](Frame& in) { return unbatched(datasetIn(in[0]), step); });
}

Value rebatch(Call& call) {
    const StageInput input(call);
    if (call.tensor("batch_size", DType::Int64).rank() == 1)
        throw unsupported("rebatch with a list of sizes");
    const Symbol size = countArgument(call, "batch_size"), drops = flagArgument(call, "drop_remainder");
    const RowsType rows = rowsTypeOf(call, input.type.element, "self");
    const Index known = knownValue(size).value_or(0);
    const bool isWhole = known > 0 && (knownValue(drops) == 1 || (rows.count.known() && rows.count.size % known == 0));
    const Dim axis = isWhole ? Dim(known) : Dim::unknown("The last batch may be short", 1, knownValue(size));
    DatasetType type{rows.row, {}, 0, std::max(1, input.type.batchAxes)};
    for (TensorType& component : type.element.components)
        component = batchedType(std::move(component), axis);
    return emitDataset(
        call, {input.symbol, size, drops}, type,
        [joiners = joinersFor(rows.row), length = rowCountOf(input.type.cardinality, rows.count).expected,
         step = call.step()](Frame& in) {
            return batched(unbatched(datasetIn(in[0]), step),
                           {step, joiners, checkedHolding(checkedCount(in[1], "batch_size", 1), length, "batch_size"),
                            in[2].integerAt() != 0});
        });
}

} // namespace

void registerUnbatching(Registry& registry) {
    addStage(
        registry, OpKind::Unbatch,
        {"unbatch", "Unbatch", Batch, "self, name=None", "Splits each element along its first axis into examples."},
        unbatch);
    addStage(registry, OpKind::Rebatch,
             {"rebatch",
              "Rebatch",
              Batch,
              "self, batch_size, drop_remainder=False, name=None",
              "Regroups batches into batches of another size.",
              {batchSizeField(), dropRemainderField()}},
             rebatch);
}

} // namespace shapescope
