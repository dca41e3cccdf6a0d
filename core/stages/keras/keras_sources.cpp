#include "core/stages/keras/keras_sources.h"

#include "core/base/text.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/tracer.h"

namespace shapescope::sources {

void registerKerasSources(Registry& registry) {
    for (const auto add : {registerKerasArrays, registerKerasGenerator, registerImageFlows, registerKerasTimeseries})
        add(registry);
}

void addKerasSource(Registry& registry, const StageRecord& record, TraceFunction trace) {
    registry.add({.name = fmt::format("shapescope.{}", record.op),
                  .parameters = std::string(record.parameters),
                  .help = record.help,
                  .trace = std::move(trace),
                  .takesOpaque = true,
                  .stage = StageInfo{record.op, record.title, record.group, record.fields},
                  .semantics = {OpKind::Feed, Trait::LoadsBatches}});
}

Value sequenceBatches(Call& call, Value examples, const Structure& structure, const Preparer& prepare) {
    const Index count = examples.symbol().type().dataset->cardinality.expected;
    if (call["shuffle"].equals(true) && count > 1)
        examples = call.use("Dataset.shuffle", {examples, count});
    std::vector<TensorType> types;
    const auto prepared = [&](Interpreter&, const Arguments& arguments, const CallSite&) {
        Values given;
        for (const Argument& argument : arguments)
            given.push_back(argument.value);
        const Values components = prepare(std::move(given));
        for (const Value& component : components)
            types.push_back(component.symbol().type());
        return pack(structure, components);
    };
    examples = call.use("Dataset.map", {examples, python::NativeFunction::make(prepared)});
    const Value* unknown = call["batch_size"].findOpaque();
    const Index size = unknown ? 1 : call.integer("batch_size");
    if (size < 1)
        throw unsupported("A batch_size below 1");
    if (unknown)
        doubtStage(call, unknown->opaque());
    Dim axis = batchAxisOf(unknown ? std::nullopt : std::optional(size), count);
    if (axis.known())
        axis = Dim::unknown(fmt::format("Every batch holds {}, but Keras does not promise that", size), size, size);
    axis = call.stamped({DType::Int64, {axis}}).shape[0];
    for (TensorType& type : types) {
        const OriginPtr rankOrigin = type.shape.rankOrigin;
        type.shape = type.shape.inserted(0, axis);
        type.shape.rankOrigin = rankOrigin;
    }
    const Value batches = withComponents(call, call.use("Dataset.batch", {examples, size}), std::move(types));
    return unknown ? uncounted(call, batches) : batches;
}

Value uncounted(Call& call, const Value& dataset) {
    DatasetType type = *dataset.symbol().type().dataset;
    type.cardinality = {};
    return dataset.symbol().withType(call.stamped(TensorType::of(std::move(type))));
}

void doubtStage(Call& call, const Opaque& unknown) {
    const TracedStage* stage = ownStage(call);
    if (!stage)
        throw NeedsOpaque(unknown);
    call.tracer().interpreter().stages().doubt(stage->number, unknown);
}

Value withComponents(Call& call, const Value& dataset, std::vector<TensorType> components) {
    DatasetType type = *dataset.symbol().type().dataset;
    type.element.components = std::move(components);
    type.batchAxes = 1;
    return dataset.symbol().withType(call.stamped(TensorType::of(std::move(type))));
}

Dim batchAxisOf(std::optional<Index> size, const Dim& count) {
    if (!size)
        return Dim::unknown("The batch size is not known", 1);
    if (!count.known())
        return Dim::unknown(fmt::format("The last batch may hold fewer than {}", grouped(*size)), 1, size);
    const Index rest = count.size % *size;
    return rest == 0 ? Dim(*size)
                     : Dim::unknown(fmt::format("The last batch holds {}, not {}", grouped(rest), grouped(*size)), rest,
                                    std::min(*size, count.size));
}

} // namespace shapescope::sources
