#include "core/base/text.h"
#include "core/ops/array/support.h"
#include "core/ops/control/control_ops.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/needs_opaque.h"

#include <algorithm>
#include <limits>

// tf.while_loop.

namespace shapescope::control {
namespace {

/// Each turn is traced anew. docs/limits.md states it.
constexpr Index eagerTurnLimit = 10'000;

Values turn(Call& call, const Values& variables) {
    const Value result = call.invoke(call["body"], {variables.begin(), variables.end()});
    if (result.is(Value::Kind::Opaque))
        throw NeedsOpaque(result);
    const bool isSole = variables.size() == 1 && sameNest(variables[0], result);
    Values next = isSole || !result.isSequence() ? Values{result} : result.items();
    if (next.size() != variables.size())
        throw Error(code::StructureMismatch, "The loop has {}, but its body returns {}",
                    counted(std::ssize(variables), "variable"), result.description())
            .blaming(structureOf("body"))
            .blaming(structureOf("loop_vars"));
    return next;
}

Symbol goesOn(Call& call, const Values& variables) {
    const Value holds = call.invoke(call["cond"], {variables.begin(), variables.end()});
    return conditionFrom(call, call.convert(holds, "cond"), "cond");
}

/// Nothing if some condition has no value.
std::optional<Values> loopAtOnce(Call& call, Values variables) {
    const Index mostTurns = call.optionalInteger("maximum_iterations").value_or(std::numeric_limits<Index>::max());
    for (Index count = 0; count < mostTurns; ++count) {
        const Symbol holds = goesOn(call, variables);
        if (!holds.constant())
            return std::nullopt;
        if (!conditionHolds(*holds.constant()))
            break;
        if (count == eagerTurnLimit)
            throw unsupported(
                fmt::format("a while_loop of more than {} outside a traced function", counted(eagerTurnLimit, "turn")));
        variables = turn(call, variables);
    }
    return variables;
}

/// A TensorShape or a spec stands for one leaf, and so does a list of sizes in the place of one.
void appendInvariants(const Value& variable, const Value& stated, std::vector<std::optional<StaticShape>>& invariants) {
    if (variable.isSequence() || variable.is(Value::Kind::Dict)) {
        if (!sameNest(variable, stated))
            throw Error(code::StructureMismatch, "The shape invariant {} does not fit {}", stated.description(),
                        variable.description())
                .blaming(structureOf("shape_invariants"));
        const Values leaves = leavesOf(variable), shapes = leavesOf(stated);
        for (std::size_t i = 0; i < leaves.size(); ++i)
            appendInvariants(leaves[i], shapes[i], invariants);
    } else if (stated.isNone() || variable.as<Carrier>()) {
        invariants.emplace_back();
    } else if (stated.is(Value::Kind::Shape) || fromSpec(stated)) {
        invariants.emplace_back(stated.is(Value::Kind::Shape) ? stated.shape() : fromSpec(stated)->shape);
    } else {
        throw Error(code::InvalidArgument, "A shape invariant is a tf.TensorShape, not {}", stated.description())
            .blaming(valueOf("shape_invariants"));
    }
}

/// TensorFlow builds a loop whose first value does not fit its invariant, and fails when that runs.
Value entering(Call& call, const Loop::Variable& variable) {
    if (!variable.initial.is(Value::Kind::Tensor) || variable.invariants.empty() || !variable.invariants[0])
        return variable.initial;
    const Symbol& given = variable.initial.symbol();
    const StaticShape& stated = *variable.invariants[0];
    if (stated.compatibleWith(given.shape()))
        return variable.initial;
    return array::doomed(call, {given}, given.type().withShape(stated),
                         Error(code::LoopShapeChanges,
                               "{} enters the loop as {}, which does not fit its shape invariant {}", variable.name,
                               given.shape().text(), stated.text())
                             .blaming(axisOf("loop_vars", -1)));
}

Values tracedLoop(Call& call, const Values& variables) {
    Loop loop{.parameter = "loop_vars",
              .test = [&](const Values& values) { return goesOn(call, values); },
              .body = [&](const Values& values) { return turn(call, values); }};
    const Value& invariants = call["shape_invariants"];
    if (!invariants.isNone() && (!invariants.isSequence() || invariants.items().size() != variables.size()))
        throw Error(code::StructureMismatch, "The loop has {}, but shape_invariants is {}",
                    counted(std::ssize(variables), "variable"), invariants.description())
            .blaming(structureOf("shape_invariants"));
    if (!invariants.isNone() && invariants.kind() != call["loop_vars"].kind())
        throw Error(code::StructureMismatch, "loop_vars is a {}, so shape_invariants must be one too, not a {}",
                    call["loop_vars"].typeName(), invariants.typeName())
            .blaming(structureOf("shape_invariants"));
    for (std::size_t i = 0; i < variables.size(); ++i) {
        loop.variables.push_back({fmt::format("Loop variable {}", i), variables[i]});
        if (!invariants.isNone())
            appendInvariants(variables[i], invariants.items()[i], loop.variables.back().invariants);
        loop.variables.back().initial = entering(call, loop.variables.back());
    }
    if (call.has("maximum_iterations")) {
        loop.mostTurns = call.tensor("maximum_iterations", DType::Int32);
        call.requireRank("maximum_iterations", loop.mostTurns, 0);
    }
    return emitLoop(call, loop);
}

Value whileLoop(Call& call) {
    callable(call, "cond", call["cond"]);
    callable(call, "body", call["body"]);
    const Value& given = call["loop_vars"];
    if (!given.isSequence() || given.items().empty())
        throw Error(code::InvalidArgument, "while_loop needs a list of loop variables, but gets {}",
                    given.description())
            .blaming(structureOf("loop_vars"));
    std::optional<Values> results = call.isEager() ? loopAtOnce(call, given.items()) : std::nullopt;
    if (!results)
        results = tracedLoop(call, given.items());
    if (results->size() == 1 && call.site().viaVersion1 && !call.flag("return_same_structure"))
        return results->front();
    Values leaves = leavesOf(Value::tuple(*results));
    for (Value& leaf : leaves)
        if (leaf.isNumber())
            leaf = call.convert(leaf, "loop_vars");
    return withLeaves(given.is(Value::Kind::List) ? Value::list(*results) : Value::tuple(*results, given.fields()),
                      leaves);
}

} // namespace

void defineLoops(const Definer& define) {
    define.function("tf.while_loop",
                    "cond, body, loop_vars, shape_invariants=None, parallel_iterations=10, back_prop=True, "
                    "swap_memory=False, maximum_iterations=None, name=None, return_same_structure=False",
                    "Repeats body while cond holds. A variable keeps its shape, unless an invariant lets it change.",
                    whileLoop);
}

} // namespace shapescope::control
