#include "core/ops/keras/losses/objectives.h"

namespace shapescope::keras {

Value traceObjectives(Call& call, const Model& /*model*/, const Batch& /*batch*/, Objectives /*which*/) {
    return Opaque{call.site().span, "Losses are not followed"};
}

std::string lossNameOf(const Value& loss) {
    return loss.isText() ? loss.text() : "";
}

void defineLosses(const Definer& define) {
    define.modelling(
        "Model.compile",
        "self, optimizer='rmsprop', loss=None, loss_weights=None, metrics=None, weighted_metrics=None, **kwargs",
        "Chooses the losses and the metrics.", [](Call& call) {
            if (const ModelPtr model = modelOf(call[0]))
                model->compilation = {call.step(), call.argument("loss"), call.argument("loss_weights"),
                                      call.argument("metrics"), call.argument("weighted_metrics")};
            return Value();
        });
}

} // namespace shapescope::keras
