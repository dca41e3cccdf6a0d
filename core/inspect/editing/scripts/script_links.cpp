#include "core/base/line_diff.h"
#include "core/inspect/editing/scripts/script_editor.h"
#include "core/pipeline/edits.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"
#include "core/pipeline/python_code.h"

#include <algorithm>

// Adding, deleting, moving and bypassing stages.

namespace shapescope {
namespace {

constexpr std::string_view otherStages = "the script would then make other stages than those asked for";

/// Of the stage that had this number.
int positionIn(const Pipeline& list, int number) {
    return static_cast<int>(std::ranges::find(list.stages, number, &Stage::line) - list.stages.begin());
}

Pipeline withStageBelow(Pipeline list, int stage, int above) {
    const int from = positionIn(list, stage), anchor = positionIn(list, above);
    return withStageMoved(std::move(list), from, anchor < from ? anchor + 1 : anchor);
}

/// The stages that lead from `first` to `last` by first inputs, without `first`. Empty if none do.
std::vector<int> laneBetween(const Plan& plan, int first, int last) {
    std::vector<int> lane;
    for (; last > first && !plan.stage(last).inputs.empty(); last = plan.stage(last).inputs[0])
        lane.insert(lane.begin(), last);
    return last == first ? lane : std::vector<int>();
}

} // namespace

Edited ScriptEditor::inserted(int after, const Stage& stage) const {
    const Op* op = library().findStage(stage.op);
    if (!op)
        throw Error(code::InvalidArgument, "There is no stage called {}", stage.op);
    const std::string_view title = op->stage->title;
    if (stage.op == "model_expects" || stage.op == "sample")
        throw Error(code::Unsupported, "{} is a stage of Shapescope's own, which a script cannot hold", title)
            .helping("Save the script as a pipeline, and add it there");
    for (const Setting& argument : stage.arguments)
        if (argumentText(argument.code).empty())
            throw Error(code::SyntaxError, "{} of {} is not a Python expression", argument.name, title);
    if (isSource(stage))
        return sourceInserted(after, stage, *op);
    if (after == 0)
        throw Error(code::InvalidArgument, "{} needs a dataset to read", title).helping("Add it below a source");
    const std::string deed = fmt::format("followed by {}", title);
    if (m_list.stages[after - 1].op.starts_with("keras_"))
        throw refusal(after, deed,
                      "it stands for the batches that Keras makes, and is no tf.data dataset in the script");
    if (joinsLanes(*op))
        return joinInserted(after, stage, *op);

    const Stage added{.op = stage.op, .arguments = stage.arguments};
    std::vector goals{Goal{withStageInserted(m_list, after, added), after}};
    if (const std::vector<int> twins = m_code.twinsOf(after); twins.size() > 1) {
        Pipeline list = m_list;
        for (const int twin : twins)
            list = withStageInserted(list, positionIn(list, twin) + 1, added);
        goals.push_back({list, positionIn(list, after) + 1});
    }
    const std::string text = stageCallText(added, *op, {""});
    const bool hasLines = std::ranges::any_of(
        added.arguments, [](const Setting& argument) { return argument.code.find('\n') != std::string::npos; });
    std::vector<Patches> ways;
    for (const Slot& slot : slotsAfter(after, false)) {
        const std::string_view indentation = indentationOf(syntax::leadOf(slot.statement->span));
        ways.push_back(
            withConstants(withImports(slot.add(hasLines ? text : indentedBy(indentation, text), {})), stage));
    }
    if (std::optional<Edited> result = firstThatGives(ways, goals))
        return std::move(*result);
    throw refusal(after, deed, otherStages);
}

std::vector<int> ScriptEditor::stagesWithin(const Span& span) const {
    std::vector<int> numbers;
    const auto isWithin = [&](const Span& place) {
        const syntax::RestoredCode* file = m_code.fileOf(place);
        const syntax::Expression* expression = file ? file->find(place) : nullptr;
        return expression && span.contains(expression->span);
    };
    for (const TracedStage& stage : m_code.plan().stages())
        if (isWithin(stage.site.span) || std::ranges::any_of(stage.callers, isWithin))
            numbers.push_back(stage.number);
    return numbers;
}

Edited ScriptEditor::removed(int number) const {
    const WrittenStage& stage = written(number);
    const syntax::CodeIndex& code = stage.code();
    const Span& whole = stage.expression->span;
    // The stages in its arguments go with it.
    std::vector<int> gone = m_code.twinsOf(number);
    const auto lose = [&](const Span& span) { std::ranges::copy(stagesWithin(span), std::back_inserter(gone)); };
    checks::Patch patch;
    if (stage.isLink) {
        patch = checks::linkRemoval(code, *stage.expression);
        lose(code.linkOf(*stage.expression));
    } else if (const auto inputs = inputExpressionsOf(number); !inputs.empty()) {
        const Span& kept = inputs[0]->span;
        patch = {whole, fmt::format(fmt::runtime(syntax::isPrimary(*inputs[0]) ? "{}" : "({})"), kept.text())};
        lose(code.span(kept.end, whole.end));
    } else if (const std::vector<int> readers = readersOf(number); !readers.empty()) {
        throw refusal(number, "deleted", nameOf(readers[0]) + " would have nothing to read");
    } else if (const syntax::Statement& statement = code.statementOf(*stage.expression);
               !stage.op->stage->op.starts_with("keras_") &&
               (code.targetOf(*stage.expression) || statement.span == whole)) {
        patch = checks::statementRemoval(code, statement);
        lose(whole);
    } else {
        throw refusal(number, "deleted", "the code around it needs it");
    }
    Pipeline list = m_list;
    for (const int other : gone)
        if (const int position = positionIn(list, other); position < std::ssize(list.stages))
            list = withStageRemoved(std::move(list), position);
    if (std::optional<Edited> result = firstThatGives({{patch}}, {{list}}))
        return std::move(*result);
    throw refusal(number, "deleted", otherStages);
}

Edited ScriptEditor::moved(int number, int to) const {
    if (number == to)
        return {m_file, to};
    link(number, "moved");
    const Plan& plan = m_code.plan();
    const std::vector<int>& inputs = plan.stage(number).inputs;
    const int anchor = to < number ? to - 1 : to;
    if (anchor == 0 || inputs.size() != 1)
        throw refusal(number, "moved there", "it must stay below all that it reads");
    if (anchor == inputs[0])
        throw refusal(number, "moved there", "it would read the same, and stages stand in the order of their code");
    if (m_list.stages[anchor - 1].op.starts_with("keras_"))
        throw refusal(number, "moved there", nameOf(anchor) + " is no tf.data dataset in the script");
    const bool isUp = anchor < number;
    const std::vector<int> passed = isUp ? laneBetween(plan, anchor, inputs[0]) : laneBetween(plan, number, anchor);

    std::vector goals{Goal{withStageMoved(m_list, number - 1, to - 1), to - 1}};
    if (const std::vector<int> twins = m_code.twinsOf(number); twins.size() > 1 && !passed.empty()) {
        // Each twin passes those of the same stages that it has beside it.
        Pipeline list = m_list;
        for (const int twin : twins) {
            int last = twin;
            for (const int step : isUp ? std::vector(passed.rbegin(), passed.rend()) : passed)
                for (const int next : isUp ? plan.stage(last).inputs : readersOf(last))
                    if (m_code.stage(next).expression == m_code.stage(step).expression)
                        last = next;
            if (last != twin)
                list = withStageBelow(std::move(list), twin, isUp ? plan.stage(last).inputs.at(0) : last);
        }
        goals.push_back({list, positionIn(list, number)});
    }
    std::string obstacle;
    std::vector<Patches> ways = waysToMove({number}, anchor, isUp, obstacle);
    // Or the stages that it passes go the other way.
    if (std::string ignored; !passed.empty())
        std::ranges::move(waysToMove(passed, isUp ? number : inputs[0], !isUp, ignored), std::back_inserter(ways));
    if (std::optional<Edited> result = firstThatGives(ways, goals))
        return std::move(*result);
    const bool isShared = m_code.twinsOf(number).size() != m_code.twinsOf(anchor).size();
    throw refusal(number, "moved there",
                  !obstacle.empty() ? obstacle
                  : isShared        ? "other datasets are made by the same code, and would gain or lose a stage"
                                    : otherStages);
}

Edited ScriptEditor::enabled(int number, bool isOn) const {
    if (m_code.stage(number).enabled == isOn)
        return {m_file};
    const WrittenStage& stage = link(number, "bypassed");
    const std::uint32_t name = syntax::methodOf(*stage.expression)->nameSpan.begin;
    if (isOn)
        return {applied({{stage.code().span(name, name + syntax::bypassMark.size())}})};
    if (!stagesWithin(stage.code().linkOf(*stage.expression)).empty())
        throw refusal(number, "bypassed", "its arguments make stages too");
    Pipeline list = m_list;
    for (const int twin : m_code.twinsOf(number))
        list.stages[twin - 1].enabled = false;
    const Patches mark{{stage.code().span(name, name), std::string(syntax::bypassMark)}};
    if (std::optional<Edited> result = firstThatGives({mark}, {{list}}))
        return std::move(*result);
    throw refusal(number, "bypassed", otherStages);
}

} // namespace shapescope
