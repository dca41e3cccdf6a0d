#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <algorithm>
#include <set>

// Work whose result is thrown away, and Python that runs only once.

namespace shapescope::checks {
namespace {

/// The expressions of a module whose values nothing reads.
struct Unread {
    explicit Unread(const SourcePtr& source) {
        const syntax::Module module = syntax::parseModule(source);
        addAssignments(module.body);
        syntax::forEachStatement(module.body, [&](const syntax::Statement& statement) {
            if (const auto* alone = statement.as<syntax::ExpressionStatement>())
                discarded.emplace(alone->value->span.begin, alone->value->span.end);
            if (const auto* definition = statement.as<syntax::FunctionDefinition>())
                addAssignments(definition->function.body);
        });
    }

    void addAssignments(const syntax::Block& body) {
        const syntax::NameUse use = syntax::nameUse(body);
        for (auto statement = body.begin(); statement != body.end(); ++statement) {
            const auto* assignment = (*statement)->as<syntax::Assignment>();
            const auto* name = assignment && assignment->value ? assignment->targets[0]->as<syntax::Name>() : nullptr;
            if (!name || name->name.starts_with('_') || syntax::contains(use.declared, name->name))
                continue;
            const bool isOverwritten = statement + 1 != body.end() && statement[1]->as<syntax::Assignment>() &&
                                       syntax::contains(syntax::nameUse(*statement[1]).bound, name->name) &&
                                       !syntax::contains(syntax::nameUse(*statement[1]).read, name->name);
            if (isOverwritten || !syntax::contains(use.read, name->name))
                assigned.emplace(assignment->value->span.begin, assignment->value->span.end);
        }
    }

    std::set<std::pair<std::uint32_t, std::uint32_t>> discarded;
    std::set<std::pair<std::uint32_t, std::uint32_t>> assigned;
};

/// A stage that prepares examples and that nothing reads, while the pipeline goes on from the stage above it.
void passedOver(Survey& survey, const TracedStage& stage) {
    if (!isStage(stage, "map shuffle") || survey.plan.output() == 0)
        return;
    for (const TracedStage* next : laneOf(survey.plan, survey.plan.stage(survey.plan.output())))
        if (next->number > stage.number && next->inputs == stage.inputs && isStage(*next, batchingVerbs))
            survey.warn(
                code::ResultUnused, next->step,
                fmt::format("This reads the input of {} whose result is never used", whereIs(survey.plan, stage.step)));
}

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
        const Unread* unread = goesOn ? unreadIn(span) : nullptr;
        if (unread && unread->discarded.contains({span.begin, span.end}))
            warn(stage->step, stage->step->operand("self"), true);
        else if (unread && unread->assigned.contains({span.begin, span.end}))
            passedOver(survey, *stage);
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

void sideEffects(Survey& survey) {
    for (const TracedStage* stage : survey.stages("map filter")) {
        for (const Argument& argument : stage->arguments) {
            const std::optional<FunctionInfo> function = survey.plan.interpreter().describeFunction(argument.value);
            if (!function || function->name.empty() || !function->definition)
                continue;
            const syntax::Module module = syntax::parseModule(function->definition.source);
            syntax::Names outer;
            syntax::forEachStatement(module.body, [&](const syntax::Statement& statement) {
                if (!function->definition.contains(statement.span))
                    return;
                if (const auto* declaration = statement.as<syntax::Declaration>())
                    outer.insert(outer.end(), declaration->names.begin(), declaration->names.end());
                const auto* update = statement.as<syntax::AugmentedAssignment>();
                if (update && syntax::contains(outer, update->target->span.text()))
                    survey
                        .warn(code::PythonRunsOnce, stage->step,
                              fmt::format("{} changes once, while the function is traced, and not for each element",
                                          update->target->span.text()))
                        .helping("Number the elements with enumerate, or carry a state with scan")
                        ->place.span = statement.span;
            });
        }
    }
}

} // namespace

void checkUnused(Survey& survey) {
    unusedResults(survey);
    sideEffects(survey);
}

} // namespace shapescope::checks
