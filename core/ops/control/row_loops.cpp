#include "core/graph/function.h"
#include "core/ops/array/support.h"
#include "core/ops/composite/ragged.h"
#include "core/ops/control/control_ops.h"
#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/tracer.h"

#include <algorithm>

// A function applied to each row: map_fn, scan and the folds.

namespace shapescope::control {
namespace {

/// The tensors of `elems`, and a graph with a parameter for a row of each.
struct Rows {
    explicit Rows(Call& call) : graph(std::make_shared<Graph>(call.tracer().graph())) {
        callable(call, "fn", call["fn"]);
        Values leaves = leavesOf(call["elems"]);
        if (leaves.empty())
            throw Error(code::EmptyInput, "{} needs a tensor in elems", call.title()).blaming(valueOf("elems"));
        for (Value& leaf : leaves) {
            if (leaf.typeName() == "SparseTensor")
                throw unsupported(call.title() + " over a sparse tensor");
            const Symbol& whole =
                inputs.emplace_back(leaf.typeName() == "RaggedTensor" ? leaf.symbol() : call.convert(leaf, "elems"));
            call.requireRank("elems", whole, 1, -1);
            requireOneCount(count, whole.shape()[0]);
            count = inputs.size() == 1 ? whole.shape()[0] : count;
            leaf = graph->addParameter(call.stamped(composite::rowType(whole.type()), {whole}));
        }
        row = withLeaves(call["elems"], leaves);
    }

    static void requireOneCount(const Dim& first, const Dim& other) {
        if (!first.compatibleWith(other))
            throw Error(code::ShapeMismatch, "The tensors in elems need one number of rows, but have {} and {}",
                        first.size, other.size)
                .blaming(axisOf("elems", 0));
    }

    std::shared_ptr<Graph> graph;
    std::vector<Symbol> inputs;
    Dim count;
    Value row;
};

/// Runs a function of (rows..., state...) that gives the next state, or a row of each result if there is no state.
struct RowLoop {
    FunctionPtr function;
    int sources = 0;
    int states = 0;
    bool startsWithRow = false; ///< The first row is the first state.
    bool isReversed = false;
    bool collects = true; ///< Gives every turn's result, and not the last.
    std::vector<TensorType> types;

    void operator()(Frame& in) const {
        const std::vector<Tensor> inputs = in.rest();
        const int firstCapture = sources + (startsWithRow ? 0 : states);
        for (int i = 0; i < sources; ++i)
            if (!in[i].object<Ragged>())
                requireRank("elems", in[i], 1, -1);
        const Index count = composite::rowCount(in[0]);
        for (int i = 1; i < sources; ++i)
            if (composite::rowCount(in[i]) < count)
                Rows::requireOneCount(count, composite::rowCount(in[i]));
        if (startsWithRow && count == 0)
            throw Error(code::EmptyInput, "Without an initializer, elems needs at least one row")
                .blaming(axisOf("elems", 0));
        Runner runner(function, std::span(inputs).subspan(firstCapture));
        std::vector<Tensor> state(inputs.begin() + sources, inputs.begin() + firstCapture);
        std::vector<std::vector<Tensor>> collected(types.size(), std::vector<Tensor>(collects ? count : 0));
        for (Index turn = 0; turn < count; ++turn) {
            in.environment().cancel.check();
            const Index at = isReversed ? count - 1 - turn : turn;
            std::vector<Tensor> values(sources);
            for (int i = 0; i < sources; ++i)
                values[i] = composite::rowOf(in[i], at);
            if (turn > 0 || !startsWithRow) {
                values.insert(values.end(), state.begin(), state.begin() + states);
                runner.run(values, in.execution().iteration(turn));
            }
            for (std::size_t i = 0; collects && i < types.size(); ++i)
                collected[i][at] = values[i];
            state = std::move(values);
        }
        for (int i = 0; i < std::ssize(types); ++i)
            in.set(i, collects ? composite::stackedAs(types[i], collected[i], "fn") : state[i]);
    }
};

std::vector<Symbol> emitRows(Call& call, Rows& rows, const std::vector<Symbol>& results, RowLoop loop) {
    const TracedFunction traced = rows.graph->compile(results);
    loop.function = traced.function;
    rows.inputs.insert(rows.inputs.end(), traced.captures.begin(), traced.captures.end());
    return call.emitMany(rows.inputs, loop.types, loop, {.effect = effectOf({traced.function}), .keepsHalves = true});
}

Values resultLeaves(Call& call, const Value& result, const Value& model, std::string_view help) {
    if (const Value* opaque = result.findOpaque())
        throw NeedsOpaque(*opaque);
    if (!sameNest(model, result))
        throw Error(code::StructureMismatch, "{} expects fn to return {}, but it returns {}", call.title(),
                    model.description(), result.description())
            .helping(std::string(help))
            .blaming(structureOf("fn"));
    return leavesOf(result);
}

/// What map_fn is told to expect of each result, or else assumes: a row of elems, of any shape.
std::vector<TensorType> expectedTypes(const Call& call, const char* signature, const Rows& rows) {
    std::vector<TensorType> types;
    for (const Value& leaf : leavesOf(call.has(signature) ? call[signature] : rows.row)) {
        const std::optional<TensorType> stated =
            call.has(signature) ? fromSpec(leaf) : leaf.symbol().type().withShape(StaticShape::unknownRank());
        if (!stated)
            throw Error(code::InvalidArgument, "{} needs dtypes or specs, but holds {}", signature, leaf.description())
                .blaming(valueOf(signature));
        types.push_back(*stated);
        if (!call.has(signature) && rows.inputs[types.size() - 1].kind() == TensorKind::Ragged)
            types.back().kind = TensorKind::Ragged;
    }
    return types;
}

constexpr std::string_view signatureHelp = "Say what fn returns with fn_output_signature";

Error unexpected(Code code, const TensorType& wanted, const TensorType& given) {
    const bool isShaped = wanted.shape.hasRank() || !wanted.isDense();
    return Error(code, "map_fn expects fn to return {}, but it returns {}",
                 isShaped ? wanted.text() : std::string(nameOf(wanted.dtype)), given.text())
        .helping(std::string(signatureHelp))
        .blaming(code == code::DTypeMismatch ? dtypeOf("fn") : axisOf("fn", -1));
}

/// One result of fn, held to what is expected. TensorFlow minds the dtype of a dense one only while running.
Symbol heldTo(Call& call, const TensorType& wanted, const Symbol& own, std::optional<Error>& failure) {
    const bool isRagged = wanted.kind == TensorKind::Ragged;
    if (wanted.raggedRank != own.type().raggedRank || !wanted.shape.compatibleWith(own.shape()) ||
        (isRagged && own.rank() == 0))
        throw unexpected(code::ShapeMismatch, wanted, own.type());
    if (wanted.dtype != own.dtype()) {
        failure = unexpected(code::DTypeMismatch, wanted, own.type());
        if (isRagged)
            throw Error(*failure);
        return array::doomed(call, {own}, own.type().withDType(wanted.dtype), *failure);
    }
    return isRagged || own.shape().merged(wanted.shape) == own.shape()
               ? own
               : call.apply("tf.ensure_shape", {own, wanted.shape});
}

Value mapRows(Call& call, bool knowsResults) {
    Rows rows(call);
    const char* signature = knowsResults ? array::eitherName(call, "fn_output_signature", "dtype") : nullptr;
    RowLoop loop{.sources = static_cast<int>(rows.inputs.size())};
    std::vector<Symbol> results;
    std::optional<Error> failure;
    Value model;
    {
        const auto scope = Tracer::Scope::branch(call.tracer(), rows.graph);
        const Value result = invokedAtCall(call, call["fn"], {rows.row});
        model = !knowsResults ? result : call.has(signature) ? call[signature] : rows.row;
        const std::vector<TensorType> expected =
            knowsResults ? expectedTypes(call, signature, rows) : std::vector<TensorType>();
        for (const Value& leaf : resultLeaves(call, result, model, signatureHelp)) {
            const TensorType* wanted = knowsResults ? &expected[results.size()] : nullptr;
            const Symbol own = leaf.is(Value::Kind::Tensor)
                                   ? leaf.symbol()
                                   : toSymbol(call, leaf, {wanted ? std::optional(wanted->dtype) : std::nullopt, true});
            TensorType type = results.emplace_back(wanted ? heldTo(call, *wanted, own, failure) : own).type();
            if (wanted && wanted->kind == TensorKind::Ragged)
                type = TensorType::ragged(type.dtype, wanted->shape, type.raggedRank + 1);
            else if (!type.isDense())
                throw unsupported("collecting rows that are not dense, without a RaggedTensorSpec");
            else if (wanted && !call.flag("infer_shape"))
                type.shape = wanted->shape;
            loop.types.push_back(type.withShape(type.shape.inserted(0, rows.count)));
        }
    }
    if (failure && !call.isEager())
        call.foresee(*failure);
    const std::vector<Symbol> outputs = emitRows(call, rows, results, loop);
    return withLeaves(model, {outputs.begin(), outputs.end()});
}

Value accumulate(Call& call, bool collects, bool isReversed) {
    Rows rows(call);
    RowLoop loop{.sources = static_cast<int>(rows.inputs.size()),
                 .startsWithRow = !call.has("initializer"),
                 .isReversed = isReversed,
                 .collects = collects};
    const Value& model = loop.startsWithRow ? rows.row : call["initializer"];
    Values states = leavesOf(model);
    for (Value& state : states) {
        const Symbol first = call.convert(state, "initializer");
        if (!loop.startsWithRow)
            rows.inputs.push_back(first);
        state = rows.graph->addParameter(first.type());
        loop.types.push_back(collects ? first.type().withShape(first.shape().inserted(0, rows.count)) : first.type());
    }
    loop.states = static_cast<int>(states.size());
    std::vector<Symbol> results;
    {
        const auto scope = Tracer::Scope::branch(call.tracer(), rows.graph);
        for (const Value& leaf :
             resultLeaves(call, call.invoke(call["fn"], {withLeaves(model, states), rows.row}), model, "")) {
            const TensorType& before = states[results.size()].symbol().type();
            const TensorType& after = results.emplace_back(call.convert(leaf, "fn", before.dtype)).type();
            if (!call.isEager() && before.shape.generalised(after.shape) != before.shape)
                throw Error(code::LoopShapeChanges, "The accumulator enters as {}, but fn makes it {}",
                            before.shape.text(), after.shape.text())
                    .blaming(axisOf(loop.startsWithRow ? "elems" : "initializer", -1));
        }
    }
    const std::vector<Symbol> outputs = emitRows(call, rows, results, loop);
    return withLeaves(model, {outputs.begin(), outputs.end()});
}

} // namespace

void defineRowLoops(const Definer& define) {
    const std::string options = "parallel_iterations=10, back_prop=True, swap_memory=False";
    define.as(OpKind::MapRows)
        .function("tf.map_fn",
                  "fn, elems, dtype=None, " + options + ", infer_shape=True, name=None, fn_output_signature=None",
                  "Applies a function to each row, and stacks the results.",
                  [](Call& call) { return mapRows(call, true); });
    define.as(OpKind::MapRows)
        .function("tf.vectorized_map", "fn, elems, fallback_to_while_loop=True, warn=True",
                  "As tf.map_fn, without a signature.", [](Call& call) { return mapRows(call, false); });
    define.function("tf.scan",
                    "fn, elems, initializer=None, " + options + ", infer_shape=True, reverse=False, name=None",
                    "Accumulates over the rows, and gives every step.",
                    [](Call& call) { return accumulate(call, true, call.flag("reverse")); });
    define.function("tf.foldl", "fn, elems, initializer=None, " + options + ", name=None",
                    "Accumulates from the first row to the last.",
                    [](Call& call) { return accumulate(call, false, false); });
    define.function("tf.foldr", "fn, elems, initializer=None, " + options + ", name=None",
                    "Accumulates from the last row to the first.",
                    [](Call& call) { return accumulate(call, false, true); });
}

} // namespace shapescope::control
