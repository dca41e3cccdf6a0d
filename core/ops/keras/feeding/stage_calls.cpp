#include "core/ops/keras/feeding/stage_calls.h"

#include "core/ops/keras/feeding/feeding.h"
#include "core/trace/interpreter.h"
#include "core/trace/mutable.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/tracer.h"

namespace shapescope::keras {
namespace {

/// By the number of the stage.
Value unknownLabels(const Call& call) {
    return call.tracer().interpreter().libraryState().try_emplace("unknown labels", Value::dict()).first->second;
}

} // namespace

Value callAsStage(Call& call, std::string_view name, const Arguments& arguments) {
    Tracer& tracer = call.tracer();
    const Op& op = *tracer.registry().findStage(name);
    python::Stages& stages = tracer.interpreter().stages();
    return stages.makesStage(op) ? stages.call(op, arguments, call.site()) : tracer.call(op, arguments, call.site());
}

void noteUnknownLabels(Call& call, const Value& cause) {
    unknownLabels(call).set(call.tracer().stage(), cause);
}

std::optional<Value> unknownLabelsOf(const Call& call, const Value& batches) {
    const int stage = call.tracer().stageOf(batches);
    const Value* cause = stage == 0 ? nullptr : unknownLabels(call).find(stage);
    return cause ? std::optional(*cause) : std::nullopt;
}

Value arrayUnknownFor(Call& call, TensorType type, const Value& cause) {
    return Value::array(unknownTensor(call.tracer(), call.stamped(std::move(type)), cause.opaque()));
}

Value arrayWithoutValues(Call& call, TensorType type, std::string why) {
    const auto eager = Tracer::Scope::eager(call.tracer());
    return Value::array(call.emit({}, std::move(type),
                                  [error = Error(code::NeedsInput, std::move(why))](Frame&) -> Tensor { throw error; },
                                  {Effect::Deferred}));
}

void defineFeeding(const Definer& define) {
    for (const auto group :
         {defineBatchSequences, defineImageGenerator, defineTextPreparation, defineEncoders, defineImageLoading})
        group(define);
}

} // namespace shapescope::keras
