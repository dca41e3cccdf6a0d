#include "core/trace/python/unfollowed/alternatives.h"

#include "core/trace/control_flow.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"
#include "core/trace/python/targets.h"

#include <algorithm>

namespace shapescope::python {
namespace {

using Snapshot = std::vector<std::optional<Value>>;

/// The dict of which the place is an entry.
std::optional<Value> dictOf(Runtime& runtime, const syntax::Expression* member) {
    const auto* subscript = member ? member->as<syntax::Subscript>() : nullptr;
    const auto object = subscript ? read(runtime, {"", subscript->object.get()}) : std::nullopt;
    return object && object->is(Kind::Dict) ? object : std::nullopt;
}

/// Runs the alternatives of one condition, each from the same variables, and merges what they leave.
class Trial {
public:
    /// The variables, attributes and entries that `changes` names are merged one by one. All else that an alternative
    /// may change is tainted.
    Trial(Runtime& runtime, Changes changes, const Value& opaque)
        : m_runtime(runtime), m_cause(runtime.taint.causeHere(opaque)) {
        runtime.faults.loseCertainty();
        std::erase_if(changes.members, [&](const syntax::Expression* member) {
            return member->as<syntax::Subscript>() && !dictOf(runtime, member);
        });
        m_own = {changes.names, changes.members};
        m_places = changes.places();
        m_before = snapshot();
    }

    const Value& cause() const { return m_cause; }
    Effects effectsOf(const Statements& statements) const { return m_runtime.taint.effectsOf(statements, m_own); }

    void run(const Action& alternative, const Effects& effects) {
        for (std::size_t i = 0; i < m_places.size(); ++i)
            write(m_runtime, m_places[i], m_before[i]);
        Values mutations;
        {
            Faults& faults = m_runtime.faults;
            const Temporarily doubts(faults.doubts, faults.doubts + 1);
            const Temporarily handlers(faults.handlers, 0);
            const Temporarily trial(m_runtime.scopes.isTrial, true);
            const Temporarily noting(m_runtime.taint.mutations, &mutations);
            alternative();
        }
        Activation& active = *m_runtime.scopes.active;
        const Exits exits = std::exchange(active.exits, {});
        if (exits.result)
            m_result = m_result ? either(m_runtime, *m_result, *exits.result, m_cause) : *exits.result;
        if (!exits.broke.equals(false) || !exits.continued.equals(false))
            active.possibleJump = m_cause;
        if (!exits.returned.equals(true))
            m_outcomes.push_back(snapshot());
        else if (exits.result)
            m_returned.push_back(snapshot());
        m_runtime.taint.apply(effects, m_cause);
        for (const Value& object : mutations)
            m_runtime.taint.change(object, m_cause);
    }

    /// After any number of turns, a place may hold what no single turn gives it.
    enum class Turns { One, Any };

    void merge(const Span& condition, Turns turns = Turns::One) {
        m_runtime.faults.soften(m_firstFinding);
        for (Observer* observer : m_runtime.plugins.observers)
            observer->undecided(condition, m_cause, m_firstStage);
        Activation& active = *m_runtime.scopes.active;
        if (m_outcomes.empty())
            active.exits = {.returned = true, .result = m_result};
        else if (m_result)
            active.possibleResults.emplace_back(*m_result, m_cause);
        for (std::size_t i = 0; i < m_places.size(); ++i) {
            const Place& place = m_places[i];
            std::vector<std::optional<Value>> values;
            for (const Snapshot& outcome : m_outcomes)
                values.push_back(outcome[i]);
            // What a function sets before it returns lasts, unless it is a local variable.
            if (place.member || m_runtime.scopes.homeOf(place.name) != active.names)
                for (const Snapshot& outcome : m_returned)
                    values.push_back(outcome[i]);
            if (!values.empty())
                mergeInto(place, values.front(), values.back(), turns);
        }
    }

private:
    Snapshot snapshot() const {
        Snapshot values;
        for (const Place& place : m_places)
            values.push_back(read(m_runtime, place));
        return values;
    }

    void mergeInto(const Place& place, const std::optional<Value>& one, const std::optional<Value>& other,
                   Turns turns) {
        const bool isOneSided = one.has_value() != other.has_value();
        std::optional<Value> value = one && other ? either(m_runtime, *one, *other, m_cause) : one ? one : other;
        // A variable that only one alternative sets is read only if that one ran. A dataset is run without being read.
        if (value && (turns == Turns::Any || (isOneSided && (place.member || value->isDataset()))))
            value = m_runtime.taint.doubted(*value, m_cause);
        const std::optional<Value> dict = isOneSided ? dictOf(m_runtime, place.member) : std::nullopt;
        write(m_runtime, place, value);
        if (dict)
            m_runtime.taint.change(*dict, m_cause);
    }

    Runtime& m_runtime;
    Value m_cause;
    std::size_t m_firstFinding = m_runtime.tracer.trace().findings.size();
    std::size_t m_firstStage = m_runtime.tracer.trace().stages.size();
    OwnPlaces m_own;
    std::vector<Place> m_places;
    Snapshot m_before;
    /// After each alternative that goes on, and after each that returns.
    std::vector<Snapshot> m_outcomes;
    std::vector<Snapshot> m_returned;
    std::optional<Value> m_result;
};

Value eitherNest(Runtime& runtime, const Value& first, const Value& second, const Value& cause) {
    Values leaves = leavesOf(first);
    // A new list cannot stand for one of two old ones, as a change to it would reach neither. Types are worth that.
    const bool isKept = first.is(Kind::Tuple) || runtime.tracer.stage() != 0 ||
                        std::ranges::any_of(leaves, [](const Value& leaf) { return leaf.is(Kind::Tensor); });
    if (!isKept || first.taint() || second.taint() || !sameNest(first, second) ||
        (first.is(Kind::Tuple) && first.fields() != second.fields()))
        return runtime.taint.sharing(cause, {first, second});
    if (first.is(Kind::Tuple)) {
        Values items = first.items();
        for (std::size_t i = 0; i < items.size(); ++i)
            items[i] = either(runtime, items[i], second.items()[i], cause);
        return Value::tuple(std::move(items), first.fields());
    }
    const Values others = leavesOf(second);
    for (std::size_t i = 0; i < leaves.size(); ++i)
        leaves[i] = either(runtime, leaves[i], others[i], cause);
    return withLeaves(first, leaves);
}

} // namespace

void tryBoth(Runtime& runtime, const syntax::Statement& statement, const Span& condition, const Value& opaque,
             const Alternative& first, const Alternative& second) {
    Trial trial(runtime, changesIn({&statement}), opaque);
    const Effects ofFirst = trial.effectsOf(first.statements), ofSecond = trial.effectsOf(second.statements);
    trial.run(first.run, ofFirst);
    trial.run(second.run, ofSecond);
    trial.merge(condition);
}

void tryTurn(Runtime& runtime, const syntax::Statement& loop, const syntax::Block& body, const syntax::Block& otherwise,
             const Value& opaque) {
    Trial trial(runtime, changesIn({&loop}), opaque);
    const Temporarily loops(runtime.faults.doubtfulLoops, runtime.faults.doubtfulLoops + 1);
    trial.run([&] { execute(runtime, body); }, trial.effectsOf({&loop}));
    trial.run([&] { execute(runtime, otherwise); }, {});
    trial.merge({}, Trial::Turns::Any);
}

Value evaluateBoth(Runtime& runtime, const syntax::Conditional& choice, const Value& opaque) {
    Trial trial(runtime, {}, opaque);
    const Effects ofFirst = runtime.taint.effectsOf(*choice.whenTrue);
    const Effects ofSecond = runtime.taint.effectsOf(*choice.whenFalse);
    Value first, second;
    trial.run([&] { first = guarded(runtime, *choice.whenTrue); }, ofFirst);
    trial.run([&] { second = guarded(runtime, *choice.whenFalse); }, ofSecond);
    trial.merge(choice.condition->span);
    return either(runtime, first, second, trial.cause());
}

Value either(Runtime& runtime, const Value& first, const Value& second, const Value& cause) {
    if (first.identical(second))
        return first;
    // A stage that has no type cannot lead to a false error.
    const Tracer& tracer = runtime.tracer;
    if (tracer.stageOf(first) != 0 && tracer.stageOf(second) != 0 && !(first.isDataset() && second.isDataset()))
        return first.isDataset() ? second : first;
    if (first.kind() == second.kind() && first.hasSymbol())
        return runtime.tensors().either(first, second, cause);
    if (first.kind() == second.kind() && (first.isSequence() || first.is(Kind::Dict)))
        return eitherNest(runtime, first, second, cause);
    return first.kind() == second.kind() && first.equals(second) ? first
                                                                 : runtime.taint.sharing(cause, {first, second});
}

} // namespace shapescope::python
