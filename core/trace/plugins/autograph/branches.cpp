#include "core/trace/construct.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/autograph/autograph.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"
#include "core/trace/python/targets.h"

#include <algorithm>

// Choices that a tensor makes, which become branches in the graph.

namespace shapescope::python {
namespace {

constexpr Value Exits::*exitFlags[] = {&Exits::returned, &Exits::broke, &Exits::continued};

Branch emptyBranch(const Tracer& tracer, bool isFirst) {
    return {std::make_shared<Graph>(tracer.graph()),
            {},
            isFirst ? "if_true" : "if_false",
            isFirst ? "the true branch" : "the false branch"};
}

/// A branch's results as an operand that blame can follow.
Argument operandFor(const Branch& branch) {
    Values results;
    for (const auto& result : branch.results)
        results.push_back(result.value_or(Value()));
    return {results.size() == 1 ? results[0] : Value::tuple(results), results.empty() ? Span() : results[0].made};
}

} // namespace

Value AutoGraph::chooseByTensor(const Argument& condition, const Thunk& first, const Thunk& second, const Span& span) {
    if (condition.value.symbol().dtype() != DType::Bool)
        return m_runtime.faults.unknown(span, "`and` and `or` on a tensor that is not bool are not supported");
    std::vector<Branch> branches;
    for (const auto* alternative : {&first, &second}) {
        Branch& added = branches.emplace_back(emptyBranch(m_runtime.tracer, alternative == &first));
        const auto scope = Tracer::Scope::branch(m_runtime.tracer, added.graph);
        added.results = {(*alternative)()};
    }
    return traceConstruct(m_runtime.tracer, "if", "condition, if_true, if_false",
                          {condition, operandFor(branches[0]), operandFor(branches[1])}, span, [&](Call& call) {
                              return emitBranches(call, call.anyTensor("condition"), branches, {"The value"})[0];
                          });
}

void AutoGraph::branchOnTensor(const Argument& condition, const Statements& statements, const Action& first,
                               const Action& second) {
    const std::vector<Place> places = changesIn(statements).places();
    const NameSet& live = liveness().after(*statements.back());
    std::vector<std::optional<Value>> before;
    for (const Place& place : places)
        before.push_back(read(m_runtime, place));
    const Exits exitsBefore = m_runtime.scopes.active->exits;

    std::vector<Branch> branches;
    std::vector<std::optional<Value>> after[2];
    Exits exits[2];
    for (int side = 0; side < 2; ++side) {
        const auto scope = Tracer::Scope::branch(m_runtime.tracer,
                                                 branches.emplace_back(emptyBranch(m_runtime.tracer, side == 0)).graph);
        const Temporarily trial(m_runtime.scopes.isTrial, true);
        side == 0 ? first() : second();
        exits[side] = std::exchange(m_runtime.scopes.active->exits, exitsBefore);
        for (const Place& place : places)
            after[side].push_back(read(m_runtime, place));
        for (std::size_t i = places.size(); i-- > 0;)
            write(m_runtime, places[i], before[i]);
    }

    std::vector<std::string> names;
    std::vector<std::function<void(const Value&)>> receivers;
    const auto carry = [&](std::string name, const std::optional<Value>& one, const std::optional<Value>& other,
                           auto receiver) {
        names.push_back(std::move(name));
        branches[0].results.push_back(one);
        branches[1].results.push_back(other);
        receivers.emplace_back(receiver);
    };
    const bool hasReturned[] = {exits[0].returned.equals(true), exits[1].returned.equals(true)};
    for (std::size_t i = 0; i < places.size(); ++i) {
        const Place& place = places[i];
        const auto one = hasReturned[0] ? std::nullopt : after[0][i];
        const auto other = hasReturned[1] ? std::nullopt : after[1][i];
        if ((!place.member && !live.contains(place.name)) || (!one && !other))
            continue;
        if ((!one && !hasReturned[0]) || (!other && !hasReturned[1]))
            m_runtime.faults.fail(condition.span, Error(code::BranchMismatch,
                                                        "{} is set only if this tensor is {}, and is read afterwards",
                                                        place.name, one ? "true" : "false")
                                                      .helping("Give it a value before the `if`, or in both branches"));
        carry(place.name, one, other, [&](const Value& value) { write(m_runtime, place, value); });
    }
    if (exits[0].result || exits[1].result)
        carry("The result", exits[0].result, exits[1].result,
              [&](const Value& value) { m_runtime.scopes.active->exits.result = value; });
    for (const auto flag : exitFlags) {
        m_runtime.scopes.active->exits.*flag = exits[0].*flag;
        if (!(exits[0].*flag).equals(exits[1].*flag))
            carry("", exits[0].*flag, exits[1].*flag,
                  [this, flag](const Value& value) { m_runtime.scopes.active->exits.*flag = value; });
    }

    const Value merged =
        traceConstruct(m_runtime.tracer, "if", "condition, if_true, if_false",
                       {condition, operandFor(branches[0]), operandFor(branches[1])}, condition.span, [&](Call& call) {
                           return Value::tuple(emitBranches(call, call.anyTensor("condition"), branches, names));
                       });
    if (merged.is(Kind::Opaque)) {
        m_runtime.scopes.active->exits = exitsBefore;
        m_runtime.faults.giveUp(merged);
    }
    for (std::size_t i = 0; i < receivers.size(); ++i)
        receivers[i](merged.items()[i]);
}

void AutoGraph::guardRest(const syntax::Block& block, std::size_t from) {
    const auto flag =
        *std::ranges::find_if(exitFlags, [&](auto each) { return (m_runtime.scopes.active->exits.*each).hasSymbol(); });
    const auto proceed = [&] {
        m_runtime.scopes.active->exits.*flag = false;
        if (flag == &Exits::returned)
            m_runtime.scopes.active->exits.result.reset();
        execute(m_runtime, block, from);
    };
    branchOnTensor(
        {m_runtime.scopes.active->exits.*flag, block[from - (from > 0)]->span}, statementsOf(block, from),
        [&] { m_runtime.scopes.active->exits.*flag = true; }, proceed);
}

} // namespace shapescope::python
