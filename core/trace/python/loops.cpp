#include "core/base/text.h"
#include "core/syntax/walk.h"
#include "core/trace/arrays/array.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"
#include "core/trace/python/targets.h"
#include "core/trace/python/unfollowed/alternatives.h"

namespace shapescope::python {
namespace {

/// A long loop around a session is left after this many runs, for they all have the same shapes.
constexpr std::int64_t maxGraphRunsInLoop = 3;

/// What one loop has used up since it started.
class LoopCost {
public:
    explicit LoopCost(Runtime& runtime) : m_runtime(runtime) {}

    /// Why a loop of at least that many turns goes no further; empty if it may.
    std::string excess(std::size_t turns) const {
        const Budget& budget = m_runtime.budget;
        if (m_runtime.taint.callCount() > m_firstUnknownCall && turns > maxTurnsWithUnknownCalls)
            return "This loop is passed over, as it calls code that is not supported";
        if (budget.graphRuns - m_firstGraphRun >= maxGraphRunsInLoop && turns > maxTurnsWithUnknownCalls)
            return skippedSteps;
        if (budget.isExhausted() || budget.steps() - m_firstStep > maxLoopSteps)
            return "This loop takes more than " + counted(maxLoopSteps, "step");
        if (budget.work() - m_firstWork > maxLoopWork && turns > maxTurnsWithUnknownCalls)
            return "This loop is passed over, as it computes too much to wait for";
        if (m_runtime.tracer.trace().stages.size() - m_firstStage > maxStagesInLoop)
            return "This loop makes more than " + counted(maxStagesInLoop, "stage");
        return {};
    }

    bool runsGraph() const { return m_runtime.budget.graphRuns > m_firstGraphRun && !m_runtime.budget.isExhausted(); }

private:
    Runtime& m_runtime;
    std::int64_t m_firstStep = m_runtime.budget.steps();
    std::int64_t m_firstGraphRun = m_runtime.budget.graphRuns;
    std::int64_t m_firstWork = m_runtime.budget.work();
    std::int64_t m_firstUnknownCall = m_runtime.taint.callCount();
    std::size_t m_firstStage = m_runtime.tracer.trace().stages.size();
};

bool mayEndEarly(const syntax::Block& body) {
    bool leaves = false;
    syntax::forEachStatement(body, [&](const syntax::Statement& statement) {
        const auto* jump = statement.as<syntax::Jump>();
        leaves |= (jump && jump->word == syntax::Jump::Word::Break) || statement.as<syntax::Return>() ||
                  statement.as<syntax::Raise>();
    });
    return leaves;
}

/// Runs turns for as long as `begin` gives true; an Opaque means that any number of turns may follow.
/// `beginLast` prepares the last turn, if that is known.
void loop(Runtime& runtime, const syntax::Statement& statement, const syntax::Block& body,
          const syntax::Block& otherwise, std::size_t expectedTurns, const Thunk& begin, const Action& beginLast = {}) {
    Faults& faults = runtime.faults;
    Activation& active = *runtime.scopes.active;
    Exits& exits = active.exits;
    const Temporarily jump(active.possibleJump, std::nullopt);
    const LoopCost cost(runtime);
    for (std::size_t turn = 1;; ++turn) {
        const Value goesOn = begin();
        if (goesOn.equals(false))
            return execute(runtime, otherwise);
        if (goesOn.is(Kind::Opaque)) {
            if (changesIn({&statement}).mayYield) {
                // A sink can use even an item that may not come.
                if (active.sink)
                    tryTurn(runtime, statement, body, otherwise, goesOn);
                faults.giveUp(goesOn);
            }
            return tryTurn(runtime, statement, body, otherwise, goesOn);
        }
        execute(runtime, body);
        exits.continued = false;
        if (exits.broke.hasSymbol() || exits.returned.hasSymbol()) {
            const Value flag = exits.broke.hasSymbol() ? std::exchange(exits.broke, false) : exits.returned;
            if (turn == expectedTurns)
                return;
            faults.fail(statement.span, runtime.controlFlow().errorFor(ControlFlow::Misuse::ExitFromPythonLoop),
                        {{"condition", flag, flag.made}});
        }
        if (active.possibleJump) {
            exits.broke = false;
            faults.giveUp(*active.possibleJump);
        }
        if (exits.interrupts()) {
            exits.broke = false;
            return;
        }
        if (turn == expectedTurns)
            continue;
        const std::string reason = cost.excess(std::max(turn, expectedTurns));
        if (reason.empty())
            continue;
        const Value rest = faults.unknown(statement.span, cost.runsGraph() ? std::string(skippedSteps) : reason);
        // The last batch may be a short one.
        if (cost.runsGraph() && beginLast && !mayEndEarly(body)) {
            runtime.taint.skip({&statement}, rest);
            beginLast();
            execute(runtime, body);
            exits.continued = false;
        }
        faults.giveUp(rest);
    }
}

/// The body may have changed the items from `next` on.
void catchUp(Runtime& runtime, const Argument& sequence, std::size_t next, Iterator::Contents& source) {
    const Value& live = sequence.value;
    if (live.taint()) {
        source.items.resize(next);
        source.rest = *live.taint();
    } else if (live.is(Kind::List)) {
        source.items.resize(std::max(next, live.items().size()));
        if (next < live.items().size())
            source.items[next] = live.items()[next];
    } else if (live.is(Kind::Array) && next < source.items.size()) {
        const Storage& storage = live.array().storage();
        const auto row = static_cast<Index>(next);
        if (!storage.contents().isConstant())
            source.items[next] = runtime.operations.item(sequence, row, {sequence.span, sequence.span});
        else if (storage.lastWrite())
            source.items[next] = live.array().row(row);
    }
}

} // namespace

void repeat(Runtime& runtime, const syntax::While& statement) {
    ControlFlow& controlFlow = runtime.controlFlow();
    const syntax::Expression& condition = *statement.condition;
    std::optional<Value> first = controlFlow.tryCondition(condition);
    if (first && controlFlow.converts(*first)) {
        controlFlow.loop(statement, statement.body, std::nullopt);
        return execute(runtime, statement.otherwise);
    }
    loop(runtime, statement, statement.body, statement.otherwise, 0, [&] {
        const Value value = first ? *std::exchange(first, std::nullopt) : guarded(runtime, condition);
        if (controlFlow.converts(value))
            runtime.faults.fail(condition.span, controlFlow.errorFor(ControlFlow::Misuse::ConditionBecomesTensor),
                                {{"condition", value, condition.span}});
        return runtime.operations.truth(value, condition.span);
    });
}

void repeat(Runtime& runtime, const syntax::For& statement) {
    const Argument sequence{guarded(runtime, *statement.iterable), statement.iterable->span};
    if (runtime.controlFlow().converts(sequence.value) && !sequence.value.isDataset()) {
        runtime.controlFlow().loop(statement, statement.body, sequence);
        return execute(runtime, statement.otherwise);
    }
    const auto iterator = sequence.value.as<Iterator>();
    Iterator::Contents source;
    if (!iterator)
        source = runtime.operations.contents(sequence.value, sequence.span);
    std::size_t next = 0;
    Index turn = 0;
    Action beginLast;
    if (!source.items.empty() && !source.rest)
        beginLast = [&] {
            assign(runtime, *statement.target, sequence.value.taint() ? *sequence.value.taint() : source.items.back());
        };
    const auto begin = [&]() -> Value {
        // An iterator keeps the items that a `break` leaves.
        if (iterator) {
            source = iterator->take(1);
            next = 0;
        }
        catchUp(runtime, sequence, next, source);
        if (next == source.items.size() && !source.rest)
            return false;
        for (Observer* observer : runtime.plugins.observers)
            observer->turning(statement, turn);
        ++turn;
        const bool isKnown = next < source.items.size();
        assign(runtime, *statement.target, isKnown ? source.items[next++] : *source.rest);
        return isKnown ? true : *source.rest;
    };
    loop(runtime, statement, statement.body, statement.otherwise, source.items.size(), begin, beginLast);
}

} // namespace shapescope::python
