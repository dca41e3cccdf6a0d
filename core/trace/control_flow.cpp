#include "core/trace/control_flow.h"

#include "core/base/text.h"
#include "core/graph/function.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

#include <algorithm>
#include <limits>

namespace shapescope {
namespace {

/// For one element. docs/limits.md states it.
constexpr Index turnLimit = 1'000'000;

bool canBeTensor(const Value& leaf) {
    return leaf.hasSymbol() || leaf.isNumber() || leaf.isText() || leaf.is(Value::Kind::Shape) || leaf.as<Carrier>();
}

Symbol carried(Call& call, const Value& leaf) {
    if (const auto carrier = leaf.as<Carrier>())
        return carrier->cargo();
    return leaf.is(Value::Kind::Tensor) ? leaf.symbol() : toSymbol(call, leaf);
}

/// `nest` with the next symbols in the places of the leaves that travelled as tensors.
Value unloaded(const Value& nest, std::vector<Symbol>::const_iterator& next) {
    Values leaves = leavesOf(nest);
    for (Value& leaf : leaves) {
        if (const auto carrier = leaf.as<Carrier>())
            leaf = carrier->withCargo(*next++);
        else if (canBeTensor(leaf))
            leaf = *next++;
    }
    return withLeaves(nest, leaves);
}

StaticShape commonShape(const StaticShape& first, const StaticShape& second) {
    if (!first.hasRank() || !second.hasRank())
        return first.hasRank() ? second : first;
    const std::string reason = fmt::format("one branch gives {} and another {}", first.text(), second.text());
    if (first.rank() != second.rank())
        return StaticShape::unknownRank(reason);
    StaticShape common = first;
    for (int axis = 0; axis < first.rank(); ++axis)
        if (!first[axis].sameAs(second[axis]))
            common.dims()[axis] = Dim::unknown(reason);
    return common;
}

bool keepsTo(const StaticShape& shape, const StaticShape& invariant) {
    const auto fits = [](const Dim& dim, const Dim& fixed) { return !fixed.known() || dim.is(fixed.size); };
    return !invariant.hasRank() || (shape.hasRank() && std::ranges::equal(shape.dims(), invariant.dims(), fits));
}

/// A function whose captures are inputs [firstCapture, firstCapture + captureCount) of the node that runs it.
struct Callee {
    FunctionPtr function;
    std::size_t firstCapture = 0;
    std::size_t captureCount = 0;

    Callee(Graph& graph, const std::vector<Symbol>& results, std::vector<Symbol>& inputs) {
        const TracedFunction traced = graph.compile(results);
        function = traced.function;
        firstCapture = inputs.size();
        captureCount = traced.captures.size();
        inputs.insert(inputs.end(), traced.captures.begin(), traced.captures.end());
    }
    Runner runner(const std::vector<Tensor>& inputs) const {
        return {function, std::span(inputs).subspan(firstCapture, captureCount)};
    }
};

void setOutputs(Frame& frame, std::vector<Tensor>& values) {
    for (std::size_t i = 0; i < values.size(); ++i)
        frame.set(static_cast<int>(i), std::move(values[i]));
}

/// Checks one result of all the branches, and adds its tensors to each branch's outputs.
class BranchMerger {
public:
    BranchMerger(Call& call, const std::vector<Branch>& branches)
        : outputs(branches.size()), m_call(call), m_branches(branches) {}

    /// Gives a nest like the result.
    Value add(std::size_t result, const std::string& name) {
        const auto model =
            std::ranges::find_if(m_branches, [&](const Branch& b) { return b.results[result].has_value(); });
        const Value& like = *model->results[result];
        std::vector<Values> leaves;
        for (const Branch& branch : m_branches)
            if (const Value* opaque = branch.results[result] ? branch.results[result]->findOpaque() : nullptr)
                return *opaque;
        for (const Branch& branch : m_branches) {
            const auto& own = branch.results[result];
            if (own && !sameNest(like, *own))
                throw differ(name, *model, like.description(), branch, own->description(), Aspect::Structure);
            leaves.push_back(own ? leavesOf(*own) : Values());
        }
        const Values& modelLeaves = leaves[model - m_branches.begin()];
        for (std::size_t leaf = 0; leaf < modelLeaves.size(); ++leaf)
            addLeaf(name, *model, modelLeaves[leaf], leaves, leaf);
        return like;
    }

    std::vector<std::vector<Symbol>> outputs;
    std::vector<TensorType> types;

private:
    static Error differ(const std::string& name, const Branch& first, const std::string& firstText,
                        const Branch& second, const std::string& secondText, Aspect aspect) {
        return Error(code::BranchMismatch, "{} is {} in {}, but {} in {}", name, firstText, first.title, secondText,
                     second.title)
            .helping("Where a tensor picks the branch, all branches must give the same structure and dtypes")
            .blaming({second.parameter, aspect})
            .blaming({first.parameter, aspect});
    }

    void addLeaf(const std::string& name, const Branch& model, const Value& like, const std::vector<Values>& leaves,
                 std::size_t leaf) {
        std::vector<Symbol> symbols(m_branches.size());
        std::optional<TensorType> type;
        for (std::size_t b = 0; b < m_branches.size(); ++b) {
            if (leaves[b].empty())
                continue;
            const Value& own = leaves[b][leaf];
            if (!canBeTensor(like) || !canBeTensor(own)) {
                if (own.equals(like))
                    continue;
                if (own.isNone() || like.isNone())
                    throw differ(name, model, like.description(), m_branches[b], own.description(), Aspect::Structure);
                throw unsupported("Choosing between Python objects by a tensor");
            }
            symbols[b] = carried(m_call, own);
            const TensorType& ownType = symbols[b].type();
            if (type && (type->dtype != ownType.dtype || type->kind != ownType.kind))
                throw differ(name, model, type->text(), m_branches[b], ownType.text(), Aspect::DType);
            type = type ? type->withShape(commonShape(type->shape, ownType.shape)) : ownType;
        }
        if (!type)
            return;
        for (std::size_t b = 0; b < m_branches.size(); ++b) {
            const auto scope = Tracer::Scope::branch(m_call.tracer(), m_branches[b].graph);
            outputs[b].push_back(symbols[b] ? symbols[b] : neverRead(m_call, *type));
        }
        types.push_back(std::move(*type));
    }

    Call& m_call;
    const std::vector<Branch>& m_branches;
};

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

Symbol neverRead(Call& call, const TensorType& type) {
    return call.emit({}, type, [](Frame&) { return Tensor(); }, {.effect = Effect::Deferred, .keepsHalves = true});
}

Effect effectOf(const std::vector<FunctionPtr>& functions) {
    // Never computed ahead: a loop may be endless, and TensorFlow does not see through these nodes either.
    Effect effect = Effect::Deferred;
    for (const FunctionPtr& function : functions)
        effect = std::max(effect, function->effect());
    return effect;
}

bool conditionHolds(const Tensor& condition) {
    if (condition.size() != 1)
        throw Error(code::RankMismatch, "A condition must be one true or false, but this one has the shape {}",
                    condition.shape().text())
            .helping("Use tf.reduce_all or tf.reduce_any for one answer, or tf.where to choose item by item")
            .blaming(rankOf(0));
    return condition.dtype() == DType::String ? !condition.stringAt().empty() : condition.realAt() != 0;
}

Values emitBranches(Call& call, const Symbol& selector, const std::vector<Branch>& branches,
                    const std::vector<std::string>& names) {
    BranchMerger merger(call, branches);
    Values nests;
    for (std::size_t result = 0; result < names.size(); ++result)
        nests.push_back(merger.add(result, names[result]));

    std::vector<Symbol> inputs{selector};
    std::vector<Callee> callees;
    std::vector<FunctionPtr> functions;
    for (std::size_t b = 0; b < branches.size(); ++b)
        functions.push_back(callees.emplace_back(*branches[b].graph, merger.outputs[b], inputs).function);
    const auto kernel = [callees](Frame& in) {
        const Index last = std::ssize(callees) - 1;
        const Index wanted =
            in[0].dtype() == DType::Bool || in[0].size() != 1 ? !conditionHolds(in[0]) : in[0].integerAt();
        std::vector<Tensor> values;
        callees[wanted < 0 || wanted > last ? last : wanted].runner(in.rest()).run(values, in.execution());
        setOutputs(in, values);
    };
    const std::vector<Symbol> results =
        call.emitMany(inputs, merger.types, kernel, {.effect = effectOf(functions), .keepsHalves = true});
    auto next = results.begin();
    for (Value& nest : nests)
        nest = unloaded(nest, next);
    return nests;
}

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
