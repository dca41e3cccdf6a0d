#include "core/base/text.h"
#include "core/ops/keras/layers/layer_call.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"

#include <algorithm>

// Recurrent layers and their cells.

namespace shapescope::keras {
namespace {

struct CellKind {
    const char* name;
    Index gates;
    int states;
};
constexpr CellKind simpleCell{"SimpleRNN", 1, 1}, gruCell{"GRU", 3, 1}, lstmCell{"LSTM", 4, 2};

constexpr auto sequenceOptions = "return_sequences=False, return_state=False, go_backwards=False, stateful=False, "
                                 "unroll=False";
constexpr auto sequenceInputs = "sequences, initial_state=None, mask=None, training=None, constants=None";

bool isOn(const Layer& layer, std::string_view option) {
    return layer[option].isNumber() && layer[option].real() != 0;
}

/// Whether the batches that are being fed are all read.
bool feedsToTheEnd(const Call& call) {
    const auto& feeds = call.tracer().trace().feeds;
    const auto limits = [](const Operand& operand) {
        return operand.span && operand.name.find("steps") != std::string::npos;
    };
    return !feeds.empty() && feeds.back().graph == call.tracer().graph() &&
           std::ranges::none_of(feeds.back().step->operands, limits);
}

void requireFixedBatch(const LayerCall& use, const Symbol& x) {
    const Dim built = use.layer.builtSize(1, x, 0), given = x.shape()[0];
    const Session& session = Session::of(use.call);
    if (given.known() || !given.origin)
        return;
    const Origin& origin = *given.origin;
    if (!built.known() && session.producerOf(x) && origin.reason == openBatch && !session.lacksStatedSizes)
        throw use.error("is stateful and needs a fixed batch size, but gets " + x.shape().text())
            .helping("Give the model's Input a batch_size")
            .blaming(axisOf(1, 0));
    const bool isOutside = built.size < origin.least || built.size > origin.most.value_or(built.size);
    const bool endsShort = origin.reason.starts_with("The last batch holds") && origin.least != built.size;
    if (built.known() && (isOutside || (endsShort && feedsToTheEnd(use.call))))
        throw use.error(fmt::format("is stateful and needs every batch to hold {}", built.size))
            .helping(origin.reason)
            .blaming(axisOf(1, 0));
}

/// The input of a recurrent layer, and the states that it is given to start from.
struct Run {
    Symbol x;
    std::vector<Symbol> states;
};

Run runOf(const LayerCall& use, int rank, std::string_view what) {
    const Value options = use.layer["kwargs"];
    if (options.find("time_major") && !options.find("time_major")->equals(false))
        throw unsupported("A recurrent layer with time_major");
    Run run;
    // Keras 2 took the states from a list of inputs.
    if (const Values given = leavesOf(use.call[1]); use.call[1].isSequence() && given.size() > 1 &&
                                                    given[0].is(Value::Kind::Tensor) &&
                                                    given[0].symbol().rank() == rank) {
        run.states = use.inputs();
        run.x = run.states[0];
        run.states.erase(run.states.begin());
    } else {
        run.x = use.input(rank, what);
    }
    for (const Value& state : use.call.has("initial_state") ? leavesOf(use.call["initial_state"]) : Values())
        run.states.push_back(use.call.convert(state, "initial_state"));
    if (isOn(use.layer, "stateful"))
        requireFixedBatch(use, run.x);
    return run;
}

void requireStates(const LayerCall& use, const std::vector<Symbol>& given, const std::vector<StaticShape>& wanted,
                   const char* parameter) {
    if (!given.empty() && given.size() != wanted.size())
        throw use.error(fmt::format("has {}, but gets {}", counted(std::ssize(wanted), "state"), given.size()))
            .blaming(structureOf(parameter));
    for (int i = 0; i < std::ssize(given); ++i) {
        const StaticShape& shape = given[i].shape();
        // A state for one example may serve them all.
        if (shape.rank() < 1 || shape.slice(1).compatibleWith(wanted[i].slice(1)))
            continue;
        const int item = use.call[parameter].isSequence() ? i : -1;
        throw use.error(fmt::format("has a state of {}, but gets {}", wanted[i].text(), shape.text()))
            .blaming(shape.rank() == wanted[i].rank() ? axisOf(parameter, shape.rank() - 1, item)
                                                      : rankOf(parameter, item));
    }
}

/// `step` is the shape of one step's output.
Value outputsOf(const LayerCall& use, const Run& run, const StaticShape& step, const std::vector<StaticShape>& states) {
    requireStates(use, run.states, states, "initial_state");
    std::vector<Symbol> inputs = run.states;
    inputs.insert(inputs.begin(), run.x);
    Values results{use.result(inputs, isOn(use.layer, "return_sequences") ? step.inserted(1, run.x.shape()[1]) : step)};
    if (!isOn(use.layer, "return_state"))
        return results[0];
    for (const StaticShape& state : states)
        results.emplace_back(use.result(inputs, state));
    // Keras 2 gave a list, which scripts add to others.
    return Value::list(std::move(results));
}

void addCellWeights(const LayerCall& use, const CellKind& kind, const Symbol& x, const Dim& units) {
    const Dim all = productOf({units, kind.gates});
    use.layer.addWeight("kernel", {use.builtSize(x, -1), all});
    use.layer.addWeight("recurrent_kernel", {units, all});
    use.addBias({kind.gates == gruCell.gates && isOn(use.layer, "reset_after") ? 2 : 1, all});
}

ShapeRule recurrent(Call& call, const CellKind& kind) {
    requireActivation(call);
    return [&kind, units = countOf(call, "units")](const LayerCall& use) {
        const Run run = runOf(use, 3, "sequences [batch, steps, features]");
        addCellWeights(use, kind, run.x, units);
        const StaticShape state{run.x.shape()[0], units};
        return outputsOf(use, run, state, std::vector(kind.states, state));
    };
}

Behaviour cell(Call& call, Layer& layer, const CellKind& kind) {
    requireActivation(call);
    const Dim units = countOf(call, "units");
    layer.set("output_size", call["units"]);
    layer.set("state_size", kind.states == 1 ? call["units"] : Value::list(Values(kind.states, call["units"])));
    return {[&kind, units](Call& inner, const Term&) {
        const LayerCall use(inner);
        const Symbol x = use.input(2, "vectors [batch, features]");
        const StaticShape state{x.shape()[0], units};
        std::vector<Symbol> given;
        for (const Value& leaf : leavesOf(inner["states"]))
            given.push_back(inner.convert(leaf, "states"));
        requireStates(use, given, std::vector(kind.states, state), "states");
        addCellWeights(use, kind, x, units);
        Values states;
        for (int i = 0; i < kind.states; ++i)
            states.emplace_back(use.result({x}, state));
        const bool isBare = kind.states == 1 && !inner["states"].isSequence();
        return Value::tuple({states[0], isBare ? states[0] : Value::list(states)});
    }};
}

Value known(Value value) {
    return value.findOpaque() ? throw NeedsOpaque(*value.findOpaque()) : value;
}

/// One step of a cell, be it the user's own, from states of the sizes that it asks for: its output and new states.
Values stepOf(const LayerCall& use, const Value& cell, const Symbol& x) {
    const Value sizes = known(use.call.tracer().interpreter().attribute(cell, "state_size", use.call.site()));
    Values states = leavesOf(sizes);
    for (Value& state : states) {
        const StaticShape shape = state.isInteger() ? StaticShape{state.integer()} : toStaticShape(state);
        state = use.result({x}, shape.inserted(0, x.shape()[0]));
    }
    const Value given = sizes.isSequence() ? withLeaves(sizes, states) : Value::list(states);
    const Value result = known(callLayer(use.call, cell, {x, given}));
    if (!result.isSequence() || result.items().size() != 2 || !result.items()[0].is(Value::Kind::Tensor))
        throw unsupported("A cell that gives other than one tensor and its states");
    return result.items();
}

Behaviour stackedCells(Call& call, Layer& layer) {
    layer.wrapped = call.tracer().interpreter().iterate(call["cells"], call.site().span);
    Values sizes;
    for (const Value& cell : layer.wrapped)
        sizes.push_back(layerOf(cell) ? call.tracer().interpreter().attribute(cell, "state_size", call.site())
                                      : throw unsupported("A cell that is no layer"));
    layer.set("state_size", Value::list(sizes));
    return {[](Call& inner, const Term&) {
        const LayerCall use(inner);
        Symbol x = use.input();
        Values states;
        for (const Value& cell : use.layer.wrapped) {
            const Values step = stepOf(use, cell, x);
            x = step[0].symbol();
            states.push_back(step[1]);
        }
        return Value::tuple({x, Value::list(states)});
    }};
}

Value runCell(const LayerCall& use) {
    if (use.call.has("constants") || !use.call[1].hasSymbol())
        throw unsupported("An RNN on several tensors");
    const Run run = runOf(use, std::max(use.input().rank(), 3), "sequences [batch, steps, features]");
    const Values step = stepOf(use, use.layer.wrapped[0], use.moved({run.x}, run.x.shape().removed(1)));
    Values leaves = leavesOf(step[1]);
    std::vector<StaticShape> states;
    for (const Value& state : leaves)
        states.push_back(state.hasSymbol() ? state.symbol().shape() : throw unsupported("A state that is no tensor"));
    Value outputs = outputsOf(use, run, step[0].symbol().shape(), states);
    if (!outputs.isSequence() || !step[1].isSequence())
        return outputs;
    // The states of stacked cells stay apart.
    Values nested = withLeaves(step[1], Values(outputs.items().begin() + 1, outputs.items().end())).items();
    for (Value& own : nested)
        own = own.isSequence() && own.items().size() == 1 ? Value(own.items()[0]) : own;
    nested.insert(nested.begin(), outputs.items()[0]);
    return Value::list(nested);
}

Behaviour rnn(Call& call, Layer& layer) {
    const Value& given = call["cell"];
    layer.wrapped = {given.isSequence() ? call.use("tf.keras.layers.StackedRNNCells", {given}) : given};
    if (!layerOf(layer.wrapped[0]))
        throw unsupported("A cell that is no layer");
    layer.set("cell", layer.wrapped[0]);
    return {[](Call& inner, const Term&) { return runCell(LayerCall(inner)); }};
}

ShapeRule convolutionalLstm(Call& call, int rank) {
    requireActivation(call);
    return [window = kernelOf(call, rank), filters = countOf(call, "filters")](const LayerCall& use) {
        const Layout& layout = window.layout;
        std::string what = "series of " + layout.text();
        const Run run = runOf(use, layout.rank + 3, what.insert(what.find(',') + 1, " time,"));
        const StaticShape sizes(std::vector<Dim>(window.sizes.begin(), window.sizes.end()));
        const Dim all = productOf({filters, lstmCell.gates});
        const StaticShape state =
            window.slidOver(use, run.x).replaced(use.axis(run.x, layout.channelAxis()), filters).removed(1);
        use.layer.addWeight("kernel", sizes + StaticShape{use.builtSize(run.x, layout.channelAxis()), all});
        use.layer.addWeight("recurrent_kernel", sizes + StaticShape{filters, all});
        use.addBias({all});
        return outputsOf(use, run, state, {state, state});
    };
}

} // namespace

void defineRecurrent(const Definer& base) {
    const Definer define = base.as(OpKind::Recurrent);
    constexpr auto cellInputs = "inputs, states, training=None";
    for (const CellKind* kind : {&simpleCell, &gruCell, &lstmCell}) {
        const std::string parameters = fmt::format("units, activation='tanh', {}use_bias=True, *options{}",
                                                   kind == &simpleCell ? "" : "recurrent_activation='sigmoid', ",
                                                   kind == &gruCell ? ", reset_after=True" : "");
        defineRule(
            define, kind == &simpleCell ? kind->name : fmt::format("{0} CuDNN{0}", kind->name),
            fmt::format("{}, {}", parameters, sequenceOptions), "Reads a sequence step by step.",
            [kind](Call& call) { return recurrent(call, *kind); }, sequenceInputs);
        defineModelLayer(
            define, fmt::format("{}Cell", kind->name), parameters, "One step of a recurrent layer.",
            [kind](Call& call, Layer& layer) { return cell(call, layer, *kind); }, cellInputs);
    }
    defineModelLayer(define, "StackedRNNCells", "cells", "Cells that act as one.", stackedCells, cellInputs);
    defineModelLayer(define, "RNN", fmt::format("cell, {}", sequenceOptions), "Applies a cell to each step.", rnn,
                     sequenceInputs);
    for (const int rank : {1, 2, 3})
        defineRule(
            define, fmt::format("ConvLSTM{}D", rank),
            fmt::format("filters, kernel_size, strides=1, padding='valid', data_format=None, dilation_rate=1, "
                        "activation='tanh', recurrent_activation='sigmoid', use_bias=True, *options, {}",
                        sequenceOptions),
            "An LSTM whose products are convolutions.", [rank](Call& call) { return convolutionalLstm(call, rank); },
            sequenceInputs);
}

} // namespace shapescope::keras
