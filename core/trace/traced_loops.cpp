#include "core/base/text.h"
#include "core/graph/work_meter.h"
#include "core/trace/carrying.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

#include <algorithm>
#include <limits>

namespace shapescope {
namespace {

/// For one element. docs/limits.md states it.
constexpr Index turnLimit = 1'000'000;

bool keepsTo(const StaticShape& shape, const StaticShape& invariant) {
    const auto fits = [](const Dim& dim, const Dim& fixed) { return !fixed.known() || dim.is(fixed.size); };
    return !invariant.hasRank() || (shape.hasRank() && std::ranges::equal(shape.dims(), invariant.dims(), fits));
}

/// The type that a loop variable keeps from turn to turn.
TensorType invariantType(Call& call, const Loop& loop, const Loop::Variable& variable, std::size_t leaf,
                         const Symbol& initial) {
    const bool isStated = leaf < variable.invariants.size() && variable.invariants[leaf];
    StaticShape shape = isStated ? *variable.invariants[leaf] : initial.shape();
    if (!initial.shape().compatibleWith(shape))
        throw Error(code::LoopShapeChanges, "{} enters the loop as {}, which does not fit its shape invariant {}",
                    variable.name, initial.shape().text(), shape.text())
            .blaming(axisOf(loop.parameter, -1));
    for (Dim& dim : shape.dims())
        if (!dim.known())
            dim = Dim::unknown("it may change from one turn of the loop to the next");
    return call.stamped(initial.type().withShape(std::move(shape)));
}

/// Checks what a turn makes of a variable, and appends its tensors.
void appendNext(Call& call, const Loop& loop, std::size_t index, const Value& before, const Value& after,
                std::vector<Symbol>& results) {
    const auto changed = [&](Code code, const std::string& from, const std::string& to, Aspect aspect) {
        return Error(code, "{} enters the loop as {}, but is {} after one turn", loop.variables[index].name, from, to)
            .blaming({loop.parameter, aspect, -1, static_cast<int>(index)});
    };
    if (!sameNest(before, after))
        throw changed(code::StructureMismatch, before.description(), after.description(), Aspect::Structure);
    const Values entering = leavesOf(before);
    const Values leaving = leavesOf(after);
    for (std::size_t leaf = 0; leaf < entering.size(); ++leaf) {
        if (!canBeTensor(entering[leaf]) || !canBeTensor(leaving[leaf])) {
            if (!entering[leaf].equals(leaving[leaf]))
                throw unsupported("A loop over tensors that changes a Python object");
            continue;
        }
        const TensorType from = carried(call, entering[leaf]).type();
        const Symbol next = carried(call, leaving[leaf]);
        if (from.dtype != next.dtype() || from.kind != next.kind())
            throw changed(code::DTypeMismatch, from.text(), next.type().text(), Aspect::DType);
        if (!keepsTo(next.shape(), from.shape))
            throw changed(code::LoopShapeChanges, from.shape.text(), next.shape().text(), Aspect::Axis)
                .helping("Give it a shape invariant with None for the sizes that change, or collect the pieces in a "
                         "tf.TensorArray");
        results.push_back(next);
    }
}

} // namespace

Values emitLoop(Call& call, const Loop& loop) {
    std::vector<Symbol> inputs;
    std::vector<TensorType> types;
    for (const Loop::Variable& variable : loop.variables) {
        const Values leaves = leavesOf(variable.initial);
        for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf)
            if (canBeTensor(leaves[leaf]))
                types.push_back(
                    invariantType(call, loop, variable, leaf, inputs.emplace_back(carried(call, leaves[leaf]))));
    }
    const auto parametersIn = [&](Graph& graph) {
        std::vector<Symbol> parameters;
        for (const TensorType& type : types)
            parameters.push_back(graph.addParameter(type));
        Values nests;
        auto next = parameters.cbegin();
        for (const Loop::Variable& variable : loop.variables)
            nests.push_back(unloaded(variable.initial, next));
        return nests;
    };

    Tracer& tracer = call.tracer();
    const auto testGraph = std::make_shared<Graph>(tracer.graph());
    const auto bodyGraph = std::make_shared<Graph>(tracer.graph());
    Symbol goesOn;
    {
        const auto scope = Tracer::Scope::function(tracer, testGraph);
        goesOn = loop.test(parametersIn(*testGraph));
    }
    Values nests;
    std::vector<Symbol> results;
    {
        const auto scope = Tracer::Scope::branch(tracer, bodyGraph);
        const Values before = parametersIn(*bodyGraph);
        nests = loop.body(before);
        const Value all = Value::tuple(nests);
        if (const Value* opaque = all.findOpaque())
            return Values(nests.size(), *opaque);
        for (std::size_t i = 0; i < before.size(); ++i) {
            appendNext(call, loop, i, before[i], nests[i], results);
            nests[i] = before[i];
        }
        for (std::size_t i = before.size(); i < nests.size(); ++i)
            for (const Value& leaf : leavesOf(nests[i]))
                if (canBeTensor(leaf))
                    types.push_back(results.emplace_back(carried(call, leaf)).type());
    }

    const std::size_t carriedCount = inputs.size();
    const Callee test(*testGraph, {goesOn}, inputs);
    const Callee body(*bodyGraph, results, inputs);
    if (loop.mostTurns)
        inputs.push_back(loop.mostTurns);
    const auto kernel = [=, isBounded = bool(loop.mostTurns), resultCount = types.size()](Frame& in) {
        std::vector<Tensor> values = in.rest();
        Runner tester = test.runner(values);
        Runner turner = body.runner(values);
        const Index mostTurns = isBounded ? values.back().integerAt() : std::numeric_limits<Index>::max();
        values.resize(carriedCount);
        WorkMeter meter(in.environment());
        for (Index turn = 0; turn < mostTurns; ++turn) {
            in.environment().cancel.check();
            const Execution execution = in.execution().iteration(turn);
            std::vector<Tensor> answer(values.begin(), values.begin() + static_cast<Index>(carriedCount));
            tester.run(answer, execution);
            if (!conditionHolds(answer[0]))
                break;
            if (turn == turnLimit)
                throw Error(code::LimitExceeded, "This loop has not ended after {}", counted(turnLimit, "turn"))
                    .helping("See whether its body changes what its condition tests");
            values.resize(carriedCount);
            turner.run(values, execution);
            meter.countTurn(values);
        }
        if (values.size() < resultCount)
            throw Error(code::EmptyInput, "The loop makes no turn, so a variable that only its body sets has no value");
        setOutputs(in, values);
    };
    const std::vector<Symbol> outputs =
        call.emitMany(inputs, types, kernel, {.effect = effectOf({test.function, body.function}), .keepsHalves = true});
    auto next = outputs.begin();
    for (Value& nest : nests)
        nest = unloaded(nest, next);
    return nests;
}

} // namespace shapescope
