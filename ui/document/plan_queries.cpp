#include "ui/document/plan_queries.h"

#include "ui/document/examples.h"

#include <algorithm>

namespace shapescope::ui {

ClassNames classNamesAt(const Plan& plan, int stage) {
    const DatasetType* type = stage > 0 ? plan.typeOf(stage) : nullptr;
    const int label = type ? Roles::of(*type).label : -1;
    // These steps keep the class that a label stands for, so the names of their first operand still hold.
    const auto keepsClass = [](std::string_view op) {
        return op == "tf.one_hot" || op == "tf.cast" || op.starts_with("Dataset.");
    };
    for (const TensorType* at = label >= 0 ? &type->element.components[label] : nullptr; at;) {
        if (at->meaning && at->meaning->classNames)
            return at->meaning->classNames;
        if (!at->maker || !keepsClass(at->maker->op) || at->maker->operands.empty())
            break;
        const std::optional<TensorType>& operand = at->maker->operands.front().type;
        at = operand ? &*operand : nullptr;
        if (at && at->dataset) {
            const int earlier = Roles::of(*at->dataset).label;
            at = earlier >= 0 ? &at->dataset->element.components[earlier] : nullptr;
        }
    }
    return nullptr;
}

int inputOf(const Plan& plan, int stage) {
    const std::vector<int>& inputs = plan.stage(stage).inputs;
    return inputs.empty() ? 0 : std::max(inputs.front(), 0);
}

int runnableAt(const Plan& plan, int stage) {
    if (stage > std::ssize(plan.stages()))
        return 0;
    while (stage > 0 && !plan.canRun(stage))
        stage = inputOf(plan, stage);
    return stage;
}

} // namespace shapescope::ui
