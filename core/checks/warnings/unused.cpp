#include "core/checks/blame.h"
#include "core/checks/warnings/warnings.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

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

/// Stages that prepare examples and that nothing reads, while the pipeline goes on from above them to its batches.
void passedOver(const Facts& facts, Warnings& warnings, const FlowStages& chain) {
    const FlowStage& stage = *chain.back();
    const auto prepares = [](const FlowStage* one) {
        return one->is({OpKind::Map, OpKind::Shuffle, OpKind::Prefetch});
    };
    if (!firstMatching(chain, {OpKind::Map, OpKind::Shuffle}) || !std::ranges::all_of(chain, prepares) ||
        facts.flow.output == 0)
        return;
    const FlowStages lane = facts.flow.stage(facts.flow.output).lane();
    const auto input = std::find(lane.rbegin(), lane.rend(), stage.input());
    const auto matters = [&](const FlowStage* one) {
        return !one->isBuilt || one->is({OpKind::Map, OpKind::Shuffle}) || !facts.keepsAll(*one);
    };
    const auto next = input == lane.rend() ? input : std::find_if(input + 1, lane.rend(), matters);
    if (next != lane.rend() && (*next)->is(Trait::Batches) && input[1]->id > stage.id)
        warnings.add(
            code::ResultUnused, *input[1],
            fmt::format("This reads the input of {} whose result is never used", whereIs(facts.flow, stage.step)));
}

void unusedResults(const Facts& facts, Warnings& warnings) {
    std::map<SourcePtr, Unread> modules;
    const auto unreadIn = [&](const Span& span) -> const Unread* {
        const bool isModule = span && span.source->place().kind != SourcePlace::Kind::Argument &&
                              span.source->place().kind != SourcePlace::Kind::Binding;
        return isModule ? &modules.try_emplace(span.source, span.source).first->second : nullptr;
    };
    const auto warn = [&](const FlowOp& op, const Operand* given, bool isDiscarded) {
        Warning warning = warnings.add(
            code::ResultUnused, op,
            fmt::format("{} changes nothing in place, and its result is never used", spellingOf(*op.step)));
        const syntax::ExpressionPtr target =
            given && given->span ? syntax::parseExpression(given->span).expression : nullptr;
        if (isDiscarded && target && target->as<syntax::Name>())
            warning.fixedBy(fmt::format("Assign the result to {}", given->span.text()),
                            [step = op.step, pattern = std::string(given->span.text()) + " = $"](Rewrite& edit) {
                                edit.wrap(*step, pattern);
                            });
    };
    using enum OpKind;
    for (const FlowStage* stage : facts.stages(
             {Map, Filter, Shuffle, Repeat, Cache, Skip, Concatenate, Prefetch, Trait::Batches, Trait::Regroups})) {
        // The last line of a notebook's cell shows its value.
        const Span& span = stage->span;
        // The stages that are chained in one expression.
        FlowStages chain{stage};
        while (chain.back()->input()->input() && span.contains(chain.back()->input()->span) &&
               span != chain.back()->input()->span)
            chain.push_back(chain.back()->input());
        const FlowStage& first = *chain.back();
        const auto readsInput = [&](const FlowStage& later) {
            return later.id > stage->id && later.input() == first.input();
        };
        const bool goesOn =
            std::ranges::any_of(facts.flow.stages(), readsInput) ||
            (first.input()->id == facts.flow.output && span && !span.source->place().file.ends_with(".ipynb"));
        const Unread* unread = goesOn ? unreadIn(span) : nullptr;
        if (unread && unread->discarded.contains({span.begin, span.end}))
            warn(*stage, first.step->operand("self"), true);
        else if (unread && unread->assigned.contains({span.begin, span.end}))
            passedOver(facts, warnings, chain);
    }
    for (const FlowValue* op : facts.values({Trait::OnImages, Trait::Elementwise, Reshape, ExpandDims, Squeeze,
                                             Transpose, Reverse, OneHot, Pad, AssertShape, Branch})) {
        const Span& span = op->step->span;
        const bool changesImage = op->is(Trait::OnImages) || (op->is({Reverse, Branch}) && facts.hasPixels(*op));
        const auto isUsed = [&](const FlowValue* form) { return form->is(Component); };
        const bool isDead = op->inFunction && (changesImage ? std::ranges::none_of(facts.formsOf(*op), isUsed)
                                                            : facts.usersOf(*op).empty());
        const Unread* unread = isDead ? unreadIn(span) : nullptr;
        const auto holdsCall = [&](const auto& value) {
            const Span assigned{span.source, value.first, value.second};
            return assigned.contains(span) && !assigned.contains(facts.flow.stage(op->stage).name);
        };
        // What an assertion computes is there for its check.
        const bool isDiscarded = unread && unread->discarded.contains({span.begin, span.end}) &&
                                 op->type.dtype != DType::Bool &&
                                 ((op->isWritten && !op->is(Branch)) || facts.hasPixels(*op));
        if (isDiscarded || (unread && changesImage && std::ranges::any_of(unread->assigned, holdsCall)))
            warn(*op, op->placeOf(op->data), isDiscarded);
    }
}

/// The function, and those of its module that it calls by name, directly or not.
std::vector<Span> calledFrom(const syntax::Module& module, const Span& function) {
    std::vector<Span> called{function};
    for (std::size_t i = 0; i < called.size(); ++i) {
        syntax::Names names;
        for (const syntax::StatementPtr& statement : module.body)
            syntax::forEachExpression(*statement, [&](const syntax::Expression& expression) {
                if (const auto* call = expression.as<syntax::Call>(); call && called[i].contains(expression.span))
                    names.push_back(syntax::dottedName(*call->function));
            });
        for (const syntax::StatementPtr& statement : module.body)
            if (const auto* definition = statement->as<syntax::FunctionDefinition>();
                definition && syntax::contains(names, definition->function.name) &&
                std::ranges::count(called, statement->span) == 0)
                called.push_back(statement->span);
    }
    return called;
}

void sideEffects(const Facts& facts, Warnings& warnings) {
    std::map<SourcePtr, syntax::Module> modules;
    for (const FlowStage* stage : facts.stages({OpKind::Map, OpKind::Filter})) {
        const SourcePtr& source = stage->function.source;
        if (!source || (source->text().find("global") == std::string::npos &&
                        source->text().find("nonlocal") == std::string::npos))
            continue;
        if (!modules.contains(source))
            modules.emplace(source, syntax::parseModule(source));
        const syntax::Module& module = modules.at(source);
        for (const Span& function : calledFrom(module, stage->function)) {
            syntax::Names outer;
            syntax::forEachStatement(module.body, [&](const syntax::Statement& statement) {
                if (!function.contains(statement.span))
                    return;
                if (const auto* declaration = statement.as<syntax::Declaration>())
                    outer.insert(outer.end(), declaration->names.begin(), declaration->names.end());
                const auto* update = statement.as<syntax::AugmentedAssignment>();
                if (update && syntax::contains(outer, update->target->span.text()))
                    warnings
                        .add(code::PythonRunsOnce, *stage,
                             fmt::format("{} changes once, while the function is traced, and not for each element",
                                         update->target->span.text()))
                        .helping("Number the elements with enumerate, or carry a state with scan")
                        ->place.span = statement.span;
            });
        }
    }
}

} // namespace

void checkUnused(const Facts& facts, Warnings& warnings) {
    unusedResults(facts, warnings);
    sideEffects(facts, warnings);
}

} // namespace shapescope::checks
