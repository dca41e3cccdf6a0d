#include "core/base/text.h"
#include "core/trace/arrays/array.h"
#include "core/trace/python/state.h"

namespace shapescope {

using namespace python;

void Interpreter::State::repeat(const syntax::While& statement) {
    const Expression& condition = *statement.condition;
    std::optional<Value> first;
    if (m_active->isConverted && !m_tracer.isEager()) {
        // AutoGraph tries the condition in a graph that it then throws away.
        const auto scope = Tracer::Scope::branch(m_tracer, std::make_shared<Graph>(m_tracer.graph()));
        first = guarded(condition);
    }
    if (first && isConverted(*first)) {
        loopOnTensor(statement, statement.body, std::nullopt);
        return execute(statement.otherwise);
    }
    loop(statement, statement.body, statement.otherwise, 0, [&] {
        const Value value = first ? *std::exchange(first, std::nullopt) : guarded(condition);
        if (isConverted(value))
            fail(condition.span,
                 Error(code::TensorAsBool,
                       "This condition starts as a Python value, and becomes a tensor inside the loop")
                     .helping("Make the variables that it reads tensors before the loop, with tf.constant")
                     .blaming(valueOf("condition")),
                 {{"condition", value, condition.span}});
        return truth(value, condition.span);
    });
}

void Interpreter::State::repeat(const syntax::For& statement) {
    const Argument sequence{guarded(*statement.iterable), statement.iterable->span};
    if (isConverted(sequence.value) && !sequence.value.isDataset()) {
        loopOnTensor(statement, statement.body, sequence);
        return execute(statement.otherwise);
    }
    const auto iterator = sequence.value.as<Iterator>();
    Iterator::Contents source;
    if (!iterator)
        source = contents(sequence.value, sequence.span);
    std::size_t next = 0;
    Index turn = 0;
    loop(statement, statement.body, statement.otherwise, source.items.size(), [&]() -> Value {
        // An iterator keeps the items that a `break` leaves.
        if (iterator) {
            source = iterator->take(1);
            next = 0;
        }
        // The body may have changed what lies ahead.
        if (const Value& live = sequence.value; live.is(Kind::List)) {
            source.items.resize(std::max(next, live.items().size()));
            if (next < live.items().size())
                source.items[next] = live.items()[next];
        } else if (live.is(Kind::Array) && next < source.items.size() && live.array().storage().lastWrite()) {
            const bool isKnown = live.array().storage().contents().isConstant();
            source.items[next] = isKnown ? live.array().row(static_cast<Index>(next))
                                         : item(sequence, static_cast<Index>(next), {sequence.span, sequence.span});
        }
        if (next == source.items.size() && !source.rest)
            return false;
        if (isJournaling())
            journal.entries.push_back({.scope = m_active->names, .statement = &statement, .turn = turn++});
        const bool isKnown = next < source.items.size();
        assign(*statement.target, isKnown ? source.items[next++] : *source.rest);
        return isKnown ? true : *source.rest;
    });
}

void Interpreter::State::loop(const Statement& statement, const syntax::Block& body, const syntax::Block& otherwise,
                              std::size_t expectedTurns, const std::function<Value()>& begin) {
    Exits& exits = m_active->exits;
    const Temporarily jump(m_active->possibleJump, std::nullopt);
    const std::int64_t firstStep = m_steps;
    const std::int64_t firstWork = m_work;
    const std::int64_t firstUnknownCall = m_unknownCalls;
    const std::size_t firstStage = m_tracer.trace().stages.size();
    const auto giveUp = [&](const Value& opaque) {
        fail(opaque.opaque().span, Error(code::Unsupported, opaque.opaque().reason));
    };
    for (std::size_t turn = 1;; ++turn) {
        const Value goesOn = begin();
        if (goesOn.equals(false))
            return execute(otherwise);
        if (goesOn.is(Kind::Opaque)) {
            const Changes changes = changesIn({&statement});
            if (changes.mayYield)
                giveUp(goesOn);
            // One trial turn finds the pipelines in the body, and what it changes.
            return tryBoth(
                goesOn, changes, [&] { execute(body); }, [] {});
        }
        execute(body);
        exits.continued = false;
        if (exits.broke.hasSymbol() || exits.returned.hasSymbol()) {
            const Value flag = exits.broke.hasSymbol() ? std::exchange(exits.broke, false) : exits.returned;
            if (turn == expectedTurns)
                return;
            fail(statement.span,
                 Error(code::TensorAsBool, "A tensor decides whether to leave this loop, but the loop runs in Python")
                     .helping("Loop over a tensor, such as tf.range(n), or give `while` a tensor as its condition")
                     .blaming(valueOf("condition")),
                 {{"condition", flag, flag.made}});
        }
        if (m_active->possibleJump) {
            exits.broke = false;
            giveUp(*m_active->possibleJump);
        }
        if (exits.interrupts()) {
            exits.broke = false;
            return;
        }
        if (turn == expectedTurns)
            continue;
        if (m_unknownCalls > firstUnknownCall && std::max(turn, expectedTurns) > maxTurnsWithUnknownCalls)
            giveUp(unknown(statement.span, "This loop is passed over, as it calls code that is not supported"));
        if (isExhausted() || m_steps - firstStep > maxLoopSteps)
            giveUp(unknown(statement.span, "This loop takes more than " + counted(maxLoopSteps, "step")));
        if (m_work - firstWork > maxLoopWork && std::max(turn, expectedTurns) > maxTurnsWithUnknownCalls)
            giveUp(unknown(statement.span, "This loop is passed over, as it computes too much to wait for"));
        if (m_tracer.trace().stages.size() - firstStage > maxStagesInLoop)
            giveUp(unknown(statement.span, "This loop makes more than " + counted(maxStagesInLoop, "stage")));
    }
}

} // namespace shapescope
