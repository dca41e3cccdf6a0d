#include "core/stages/emit_dataset.h"

#include "core/engine/wrappers.h"
#include "core/stages/support.h"
#include "core/trace/tracer.h"

namespace shapescope {
namespace {

bool isSource(const Call& call) {
    return call.op().stage && call.op().stage->group == StageInfo::Group::Source;
}

Symbol emitted(Call& call, const std::vector<Symbol>& inputs, DatasetType type, DatasetBuilder build) {
    return call.emit(inputs, TensorType::of(std::move(type)),
                     [build = std::move(build)](Frame& in) { return Tensor::holding(build(in)); },
                     {.keepsHalves = true});
}

} // namespace

Value emitDataset(Call& call, const std::vector<Symbol>& inputs, DatasetType type, DatasetBuilder build) {
    type.stage = 0;
    if (type.cardinality.expected == Cardinality::unknown)
        type.cardinality.expected = type.cardinality.declared;
    if (!isSource(call))
        return emitted(call, inputs, std::move(type), std::move(build));
    return emitted(call, inputs, std::move(type), [build = std::move(build), step = call.step()](Frame& in) {
        return datasetOf([source = build(in), step](Run& run) { return budgeted(run, source->iterate(run), step); });
    });
}

Symbol datasetArgument(Call& call, const ParameterRef& parameter) {
    const Value& value = call[parameter];
    if (!value.isDataset() || value.symbol().rank() != 0)
        throw Error(code::NotADataset, "{} needs a dataset, but gets {}", call.title(), value.description())
            .blaming(structureOf(parameter));
    if (value.symbol().type().dataset->element.components.empty())
        throw holdsOnlyNone(parameter);
    return value.symbol();
}

Error holdsOnlyNone(const ParameterRef& parameter) {
    return Error(code::StructureMismatch, "This is a window over None, which holds no tensor")
        .helping("Leave the None out of the elements")
        .blaming(structureOf(parameter));
}

Symbol observedStage(Call& call, const Symbol& dataset) {
    DatasetType type = *dataset.type().dataset;
    const int stage = type.stage = call.tracer().stage();
    return emitted(call, {dataset}, std::move(type), [stage](Frame& in) {
        return datasetOf(
            [input = datasetIn(in[0]), stage](Run& run) { return observed(run, sharded(run, *input, stage), stage); });
    });
}

} // namespace shapescope
