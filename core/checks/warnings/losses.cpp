#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <algorithm>
#include <set>

// Elements that vanish, and work whose result is thrown away.

namespace shapescope::checks {
namespace {

/// "; label spans 0 to 9", where the predicate compares something that the run saw.
std::string comparedValues(const Survey& survey, const TracedStage& filter) {
    const StepPtr comparison = filter.functions.empty() ? nullptr : filter.functions[0].results.at(0).type().maker;
    const Operand* compared = comparison && comparison->stage == filter.number ? dataOperand(*comparison) : nullptr;
    if (!compared)
        return {};
    if (const ComponentObservation* seen = survey.observationOf(filter.number, *compared->type);
        seen && seen->valuesSeen > 0)
        return fmt::format("; {} spans {:g} to {:g}", labelOf(*compared), seen->least, seen->most);
    std::vector<std::string> texts;
    for (const Tensor& sample : survey.samplesOf(*comparison, compared))
        texts.push_back(valuesText(sample, 3).substr(0, 40));
    return texts.empty() ? "" : fmt::format("; {} starts {}", labelOf(*compared), joined(texts));
}

void filters(Survey& survey) {
    for (const TracedStage* filter : survey.stages("filter")) {
        const StageObservation* input = survey.seen(filter->inputs[0]);
        const StageObservation* kept = survey.seen(filter->number);
        const Tensor* constant = filter->functions.empty() ? nullptr : filter->functions[0].results.at(0).constant();
        const Operand* predicate = filter->step->operand(1);
        const std::string_view text = predicate->made.text();
        if (constant && constant->size() == 1 && constant->integerAt() != 0 &&
            text.find("True") == std::string_view::npos)
            survey
                .warn(code::FilterKeepsAll, filter->step,
                      "The predicate is true before it has seen any element, so the filter keeps everything")
                .helping("`is`, `in` and comparisons of static shapes are decided once, while tracing; tf.equal and "
                         "tf.shape look at each element");
        else if (input && kept && input->elements > 0 && kept->elements == 0 && kept->passLength &&
                 survey.evidence.failures.empty())
            survey.warn(code::FilterKeepsNothing, filter->step,
                        fmt::format("The filter keeps none of {}{}", counted(input->elements, "element"),
                                    comparedValues(survey, *filter)));
    }
}

void emptiedStages(Survey& survey) {
    for (const TracedStage& stage : survey.plan.stages()) {
        if (stage.inputs.size() != 1 || !survey.plan.canRun(stage.number) || isStage(stage, "filter ignore_errors"))
            continue;
        const StageObservation* input = survey.seen(stage.inputs[0]);
        const Index given = survey.lengthOf(stage.inputs[0]).value_or(input ? input->elements : 0);
        if (survey.lengthOf(stage.number) != 0 || given == 0 || numberOf(stage.step->operand("count")) == 0.0)
            continue;
        const bool isBatches = survey.plan.typeOf(stage.inputs[0])->batchAxes > 0;
        Warning warning =
            survey.warn(code::NothingLeft, stage.step,
                        fmt::format("{} gets {} and gives nothing", titleOf(stage),
                                    isBatches ? counted(given, "batch", "batches") : counted(given, "element")));
        const std::vector<const TracedStage*> lane = laneOf(survey.plan, stage);
        const auto batch = std::find_if(lane.begin() + 1, lane.end(),
                                        [](const TracedStage* other) { return isStage(*other, batchingVerbs); });
        if (isStage(stage, "skip") && batch != lane.end())
            warning
                .causedBy((*batch)->step, "after this stage, skip counts batches and not examples",
                          "makes skip count batches")
                .fixedBy("Move Skip before " + titleOf(**batch),
                         [from = stage.number, to = (*batch)->number](Rewrite& edit) { edit.moveBefore(from, to); });
        if (numberOf(stage.step->operand("drop_remainder")) == 1.0)
            warning.fixedBy("Keep the short batch",
                            [step = stage.step](Rewrite& edit) { edit.setArgument(*step, "drop_remainder", ""); });
    }
}

void ignoredErrors(Survey& survey) {
    for (const TracedStage* stage : survey.stages("ignore_errors")) {
        const StageObservation* seen = survey.seen(stage->number);
        if (!seen || seen->dropped.empty())
            continue;
        const Fault& first = *seen->dropped.front();
        Warning warning =
            survey.warn(code::ErrorsIgnored, stage->step,
                        fmt::format("{} of {} failed and {} dropped. The first: {}", grouped(seen->droppedCount),
                                    counted(seen->droppedCount + seen->elements, "element"),
                                    seen->droppedCount == 1 ? "was" : "were", first.message));
        // A few bad records are what the stage is there for.
        if (seen->droppedCount * 2 < seen->elements)
            warning->severity = Severity::Note;
        warning->witnesses = first.witnesses;
        warning->badCount = seen->droppedCount;
        for (const FaultPtr& fault : seen->dropped)
            if (!fault->witnesses.empty() && !fault->witnesses.back().records.empty())
                warning->badRecords.push_back(fault->witnesses.back().records.front());
    }
}

/// The expressions of a module whose values nothing reads.
struct Unread {
    explicit Unread(const SourcePtr& source) {
        const syntax::Module module = syntax::parseModule(source);
        syntax::forEachStatement(module.body, [&](const syntax::Statement& statement) {
            if (const auto* alone = statement.as<syntax::ExpressionStatement>())
                discarded.emplace(alone->value->span.begin, alone->value->span.end);
            if (const auto* definition = statement.as<syntax::FunctionDefinition>())
                addAssignments(definition->function.body);
        });
    }

    void addAssignments(const syntax::Block& body) {
        const syntax::NameUse use = syntax::nameUse(body);
        for (const syntax::StatementPtr& statement : body) {
            const auto* assignment = statement->as<syntax::Assignment>();
            const auto* name = assignment && assignment->value ? assignment->targets[0]->as<syntax::Name>() : nullptr;
            if (name && !name->name.starts_with('_') && !syntax::contains(use.read, name->name) &&
                !syntax::contains(use.declared, name->name))
                assigned.emplace(assignment->value->span.begin, assignment->value->span.end);
        }
    }

    std::set<std::pair<std::uint32_t, std::uint32_t>> discarded;
    std::set<std::pair<std::uint32_t, std::uint32_t>> assigned;
};

void unusedResults(Survey& survey) {
    std::map<SourcePtr, Unread> modules;
    const auto unreadIn = [&](const Span& span) -> const Unread* {
        const bool isModule = span && span.source->place().kind != SourcePlace::Kind::Argument &&
                              span.source->place().kind != SourcePlace::Kind::Binding;
        return isModule ? &modules.try_emplace(span.source, span.source).first->second : nullptr;
    };
    const auto warn = [&](const StepPtr& step, const Operand* given, bool isDiscarded) {
        Warning warning =
            survey.warn(code::ResultUnused, step,
                        fmt::format("{} changes nothing in place, and its result is never used", verbOf(*step)));
        const syntax::ExpressionPtr target =
            given && given->span ? syntax::parseExpression(given->span).expression : nullptr;
        if (isDiscarded && target && target->as<syntax::Name>())
            warning.fixedBy(fmt::format("Assign the result to {}", given->span.text()),
                            [=](Rewrite& edit) { edit.wrap(*step, std::string(given->span.text()) + " = $"); });
    };
    for (const TracedStage* stage : survey.stages(
             "map filter batch padded_batch shuffle repeat unbatch cache skip concatenate flat_map prefetch")) {
        // The last line of a notebook's cell shows its value.
        const Span& span = stage->site.span;
        const auto readsInput = [&](const TracedStage& later) {
            return later.number > stage->number && later.inputs == stage->inputs;
        };
        const bool goesOn =
            std::ranges::any_of(survey.plan.stages(), readsInput) ||
            (stage->inputs[0] == survey.plan.output() && span && !span.source->place().file.ends_with(".ipynb"));
        if (const Unread* unread = goesOn ? unreadIn(span) : nullptr;
            unread && unread->discarded.contains({span.begin, span.end}))
            warn(stage->step, stage->step->operand("self"), true);
    }
    for (const TracedCall& call : survey.plan.trace().calls) {
        const StepPtr& step = call.step;
        const bool isImageOp = step->op.starts_with("tf.image.");
        if (step->stage == 0 || call.results.size() != 1 ||
            !(isImageOp ||
              calls(step, "reshape cast expand_dims squeeze transpose clip_by_value one_hot pad ensure_shape")))
            continue;
        const Unread* unread = unreadIn(step->span);
        const bool isDiscarded = unread && unread->discarded.contains({step->span.begin, step->span.end});
        if (isDiscarded || (unread && isImageOp && unread->assigned.contains({step->span.begin, step->span.end})))
            warn(step, step->operand(0), isDiscarded);
    }
}

} // namespace

void checkLosses(Survey& survey) {
    filters(survey);
    emptiedStages(survey);
    ignoredErrors(survey);
    unusedResults(survey);
}

} // namespace shapescope::checks
