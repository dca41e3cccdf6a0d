#include "core/base/text.h"
#include "core/ops/keras/losses/objectives.h"
#include "core/pipeline/questions.h"
#include "core/trace/control_flow.h"

namespace shapescope {

std::optional<Stage> proposedModelStage(const Plan& plan) {
    if (plan.stages().empty() || !std::holds_alternative<Script>(plan.subject()))
        return std::nullopt;
    // The model that counts is the last one that is compiled, or else the last of all.
    keras::ModelPtr model;
    for (const keras::ModelPtr& made : keras::Session::of(plan.interpreter().tracer()).models)
        if (made->compilation || !model || !model->compilation)
            model = made;
    if (!model)
        return std::nullopt;
    Stage stage{.op = "model_expects"};
    if (const Values inputs = leavesOf(model->inputs); inputs.size() == 1 && inputs[0].hasSymbol()) {
        Values sizes;
        for (const Dim& dim : inputs[0].symbol().shape().dims())
            sizes.push_back(Value::size(dim));
        stage.arguments.set("input_shape", Value::list(std::move(sizes)).repr());
    }
    const std::string loss = model->compilation ? keras::lossNameOf(model->compilation->loss.value) : "";
    const Values outputs = leavesOf(model->outputs.isNone() ? model->firstResult : model->outputs);
    const Dim classes = outputs.size() == 1 && outputs[0].hasSymbol() ? outputs[0].symbol().shape()[-1] : Dim();
    if (classes.known() && loss.ends_with("categorical_crossentropy"))
        stage.arguments.set("num_classes", std::to_string(classes.size));
    if (!loss.empty())
        stage.arguments.set("loss", pythonQuoted(loss));
    return stage.arguments.empty() ? std::nullopt : std::optional(stage);
}

} // namespace shapescope
