#include "core/inspect/lesson.h"

#include "core/base/text.h"
#include "core/inspect/detail/analysis.h"
#include "core/tensor/composite.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

namespace shapescope {
namespace {

bool takesPart(const std::string& op, const Pipeline& pipeline, const Plan& plan) {
    return std::ranges::any_of(plan.ancestry(plan.output()), [&](int number) {
        return number <= std::ssize(pipeline.stages) && pipeline.stages[number - 1].enabled &&
               pipeline.stages[number - 1].op == op;
    });
}

bool startsWith(const Tensor& values, const std::vector<double>& wanted) {
    if (values.size() < std::ssize(wanted) || !(isReal(values.dtype()) || values.dtype() == DType::Bool))
        return false;
    Index i = 0;
    return std::ranges::all_of(wanted, [&](double value) {
        return std::abs(values.realAt(i++) - value) <= 1e-4 * std::max(1.0, std::abs(value));
    });
}

/// Teachers space their shapes as they like, and may write None.
std::string compact(const std::vector<std::string>& types) {
    std::string text = joined(types, ";");
    std::erase(text, ' ');
    RE2::GlobalReplace(&text, "None", "?");
    return text;
}

} // namespace

std::string whatIsMissing(const Pipeline& pipeline, const Report& report) {
    const Lesson& lesson = *pipeline.lesson;
    const Plan& plan = planOf(report);
    if (report.count(Severity::Error) > 0)
        return "The pipeline has an error.";
    if (plan.output() == 0 || !plan.canRun(plan.output()))
        return "The pipeline cannot run.";
    for (const std::string& op : lesson.keeps)
        if (!takesPart(op, pipeline, plan))
            return "The pipeline still needs a `" + op + "` stage.";
    const auto isTrained = [](const ModelReport& model) {
        return model.doubt.empty() && std::ranges::count(model.feeds, FeedPurpose::Training, &FeedReport::purpose) > 0;
    };
    if (std::ranges::count(lesson.keeps, "model_expects") > 0 && !report.models.empty() &&
        std::ranges::none_of(report.models, isTrained))
        return "The data must still go through the model to its loss.";
    if (report.count(Severity::Warning) > 0)
        return "It runs, but with a warning.";
    if (std::ranges::any_of(pipeline.stages, [](const Stage& stage) { return !stage.silence.empty(); }))
        return "A warning is silenced, which does not mend it.";

    std::vector<std::string> types;
    for (const TensorType& component : plan.typeOf(plan.output())->element.components)
        types.push_back(component.text());
    if (!lesson.yields.empty() && compact(types) != compact(lesson.yields))
        return "It gives `" + joined(types) + "`, not `" + joined(lesson.yields) + "`.";
    if (lesson.elements && !report.evidence.complete)
        return "It should end after " + counted(*lesson.elements, "element") + ".";
    if (lesson.elements && report.elements != lesson.elements)
        return "It gives " + counted(report.elements.value_or(0), "element") + ", not " + grouped(*lesson.elements) +
               ".";
    const bool hasValues = !report.samples.empty() && !report.samples.front().components.empty();
    if (!lesson.startsWith.empty() &&
        !(hasValues && startsWith(storedValues(report.samples.front().components.front()), lesson.startsWith)))
        return "The shapes are right, but the values are not.";
    return {};
}

} // namespace shapescope
