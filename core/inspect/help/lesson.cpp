#include "core/inspect/lesson.h"

#include "core/base/text.h"
#include "core/checks/codes.h"
#include "core/checks/lessons.h"
#include "core/inspect/detail/analysis.h"
#include "core/tensor/composite.h"

#include <algorithm>
#include <charconv>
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

std::vector<std::string> yieldsOf(const Plan& plan) {
    std::vector<std::string> types;
    for (const TensorType& component : plan.typeOf(plan.output())->element.components)
        types.push_back(component.text());
    return types;
}

/// Enough of them to tell a wrong order or scale: up to the first that differs from the others.
std::vector<double> firstNumbersOf(const Tensor& values) {
    constexpr Index least = 4, most = 64;
    std::vector<double> numbers;
    if (!isReal(values.dtype()) && values.dtype() != DType::Bool)
        return numbers;
    for (Index i = 0; i < std::min(values.size(), most) && std::isfinite(values.realAt(i)); ++i) {
        if (i >= least && std::ranges::count(numbers, numbers[0]) < i)
            break;
        const std::string digits = fmt::format("{:.6g}", values.realAt(i));
        std::from_chars(digits.data(), digits.data() + digits.size(), numbers.emplace_back());
    }
    return numbers;
}

} // namespace

std::string whatIsMissing(const Pipeline& pipeline, const Report& report) {
    const Lesson& lesson = *pipeline.lesson;
    const Plan& plan = planOf(report);
    if (const auto mistakes = checks::mistakesIn(lesson); !mistakes.empty())
        return mistakes[0].message + ".";
    if (report.count(Severity::Error) > 0)
        return "The pipeline has an error.";
    if (plan.output() == 0 || !plan.canRun(plan.output()))
        return "The pipeline cannot run.";
    for (const std::string& op : lesson.keeps)
        if (!takesPart(lowered(op), pipeline, plan))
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

    const std::vector<std::string> types = yieldsOf(plan);
    if (!lesson.yields.empty() && !std::ranges::equal(types, lesson.yields, {}, lowered, checks::yieldedType))
        return "It gives `" + joined(types) + "`, not `" + joined(lesson.yields) + "`.";
    if (!report.elements || report.evidence.failureCount > 0)
        return "Its elements cannot be computed.";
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

Lesson lessonSolvedBy(const Pipeline& pipeline, const Report& report) {
    Pipeline bare = pipeline;
    bare.lesson.emplace();
    if (const std::string missing = whatIsMissing(bare, report); !missing.empty())
        throw Error(code::LessonMistake, "A lesson is made from a pipeline that works, which you then break")
            .helping(missing);
    const Plan& plan = planOf(report);
    Lesson lesson{.yields = yieldsOf(plan)};
    bool draws = false;
    for (const int number : plan.ancestry(plan.output())) {
        const Stage& stage = pipeline.stages[number - 1];
        draws = draws || plan.stage(number).mayDraw;
        if (stage.enabled && std::ranges::count(lesson.keeps, stage.op) == 0)
            lesson.keeps.push_back(stage.op);
    }
    if (report.evidence.complete)
        lesson.elements = report.elements;
    // Another right answer may well draw other numbers.
    if (!draws && !report.samples.empty() && !report.samples[0].components.empty())
        lesson.startsWith = firstNumbersOf(storedValues(report.samples[0].components[0]));
    const bool isBatched = report.typeOf(report.output)->batchAxes > 0;
    const std::string noun = isBatched ? "batch" : "element", nouns = isBatched ? "batches" : "elements";
    lesson.goal = fmt::format("The pipeline gives {} of `{}`, with no error or warning.",
                              lesson.elements ? counted(*lesson.elements, noun, nouns) : nouns,
                              report.typeOf(report.output)->element.text());
    return lesson;
}

} // namespace shapescope
