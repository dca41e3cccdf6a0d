#include "core/trace/control_flow.h"
#include "core/trace/mutable.h"
#include "core/trace/python/state.h"

namespace shapescope {

using namespace python;

/// Runs both alternatives of a condition that is not known, and keeps what holds after either.
void Interpreter::State::tryBoth(const Value& opaque, const Changes& changes, const Action& first,
                                 const Action& second) {
    loseCertainty();
    const std::vector<Place> places = changes.places();
    const auto snapshot = [&] {
        std::vector<std::optional<Value>> values;
        for (const Place& place : places)
            values.push_back(read(place));
        return values;
    };
    const auto before = snapshot();
    const std::size_t firstFinding = m_tracer.trace().findings.size();

    std::vector<std::vector<std::optional<Value>>> outcomes;
    std::optional<Value> result;
    for (const Action* alternative : {&first, &second}) {
        for (std::size_t i = 0; i < places.size(); ++i)
            write(places[i], before[i]);
        const Temporarily doubts(m_doubts, m_doubts + 1);
        const Temporarily trial(m_isTrial, true);
        const Temporarily handlers(m_handlers, 0);
        Values changed;
        const Temporarily noting(m_tracer.beforeMutation, [&](const Value& object) { changed.push_back(object); });
        (*alternative)();
        for (const Value& object : changed)
            object.asMutable()->invalidate(m_tracer, opaque.opaque());
        const Exits exits = std::exchange(m_active->exits, {});
        if (exits.result)
            result = result ? either(*result, *exits.result, opaque) : *exits.result;
        if (!exits.broke.equals(false) || !exits.continued.equals(false))
            m_active->possibleJump = opaque;
        if (!exits.returned.equals(true))
            outcomes.push_back(snapshot());
    }
    softenFindings(firstFinding);

    if (outcomes.empty()) {
        m_active->exits = {.returned = true, .result = result};
        return;
    }
    if (result)
        m_active->possibleResults.emplace_back(*result, opaque);
    for (std::size_t i = 0; i < places.size(); ++i) {
        const std::optional<Value>& one = outcomes.front()[i];
        const std::optional<Value>& other = outcomes.back()[i];
        // A variable that only one alternative sets is read only if that one ran.
        write(places[i], one && other ? either(*one, *other, opaque) : one ? one : other);
    }
    forgetContainers(changes, opaque);
}

/// What is known of a value that is one of two. Of two datasets, or two tensors in a stage, with one type, the first
/// is followed, and the condition is reported.
Value Interpreter::State::either(const Value& first, const Value& second, const Value& opaque) {
    if (first.identical(second))
        return first;
    // A stage that has no type cannot lead to a false error.
    if (m_tracer.stageOf(first) != 0 && m_tracer.stageOf(second) != 0 && !(first.isDataset() && second.isDataset()))
        return first.isDataset() ? second : first;
    if (first.kind() != second.kind() || first.is(Kind::Opaque))
        return opaque;
    if (first.isSequence() || first.is(Kind::Dict)) {
        if (!sameNest(first, second))
            return opaque;
        Values leaves = leavesOf(first);
        const Values others = leavesOf(second);
        for (std::size_t i = 0; i < leaves.size(); ++i)
            leaves[i] = either(leaves[i], others[i], opaque);
        return withLeaves(first, leaves);
    }
    // Of two arrays of like rows, such as those for training and for testing, the type of a row is known.
    if (first.is(Kind::Array) && first.symbol().rank() > 0 && second.symbol().rank() > 0) {
        const auto anyRows = [](const Value& array) {
            const TensorType& type = array.symbol().type();
            return type.withShape(type.shape.slice(1).inserted(0, Dim::unknown("It depends on an unknown condition")));
        };
        if (anyRows(first).text() == anyRows(second).text() && m_tracer.isEager())
            return withoutData(anyRows(first), first.made ? first.made : m_tracer.statement);
    }
    const bool isInPipeline = first.isDataset() || (first.is(Kind::Tensor) && m_tracer.stage() != 0);
    if (isInPipeline && first.symbol().type().text() == second.symbol().type().text()) {
        m_tracer.reportNeeded(opaque.opaque());
        return first;
    }
    return first.equals(second) ? first : opaque;
}

} // namespace shapescope
