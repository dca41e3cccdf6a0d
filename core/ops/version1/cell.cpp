#include "core/ops/version1/cell.h"

#include "core/ops/array/support.h"
#include "core/ops/version1/support.h"
#include "core/trace/control_flow.h"

#include <algorithm>

namespace shapescope::version1 {
namespace {

Value pairState(Value memory, Value hidden) {
    return Value::tuple({std::move(memory), std::move(hidden)}, {"c", "h"});
}

Dim dimOf(const Value& size) {
    Dim dim(size.integer());
    dim.origin = size.sizeOrigin;
    return dim;
}

Value simpleCell(Call& call, int gates) {
    requireKnownShapes(call);
    const Dim units = sizeArgument(call, "num_units");
    const auto cell = std::make_shared<Cell>(call, units, Value::size(units));
    cell->gates = gates;
    return Value::object(cell);
}

Value lstmCell(Call& call) {
    requireKnownShapes(call);
    const Dim units = sizeArgument(call, "num_units");
    const Value projection = settingOf(call, "num_proj"), isPair = settingOf(call, "state_is_tuple");
    const Dim outputs = projection.isInteger() ? Dim(std::clamp<Index>(projection.integer(), 1, 1 << 30)) : units;
    const auto cell = std::make_shared<Cell>(
        call, outputs,
        isPair.equals(false) ? Value(units.size + outputs.size) : pairState(Value::size(units), Value::size(outputs)));
    cell->gates = 4;
    cell->hasDoubtfulState = isPair.isNone() && dialectOf(call).isBefore1();
    if (projection.isInteger() || settingOf(call, "use_peepholes").equals(true))
        GraphState::of(call).parameters.reset();
    return Value::object(cell);
}

Value stackedCells(Call& call) {
    if (!call["cells"].isSequence() || call["cells"].items().empty())
        throw unsupported("A stack of " + call["cells"].description());
    std::vector<std::shared_ptr<Cell>> parts;
    Values states;
    Index total = 0;
    for (const Value& item : call["cells"].items()) {
        states.push_back(parts.emplace_back(cellOf(item))->state);
        for (const Value& size : leavesOf(states.back()))
            total += size.integer();
    }
    const auto stack = std::make_shared<Cell>(
        call, parts.back()->outputs, call["state_is_tuple"].equals(false) ? Value(total) : Value::tuple(states));
    stack->hasDoubtfulState = !call.wasPassed("state_is_tuple") && dialectOf(call).isBefore1();
    for (const auto& part : parts)
        stack->settings.insert(stack->settings.end(), part->settings.begin(), part->settings.end());
    stack->parts = std::move(parts);
    return Value::object(stack);
}

Value wrappedCell(Call& call, bool projects) {
    if (const Value* opaque = call["cell"].findOpaque())
        return *opaque;
    const std::shared_ptr<Cell> inner = cellOf(call["cell"]);
    const auto wrapper =
        std::make_shared<Cell>(call, projects ? sizeArgument(call, "output_size") : inner->outputs, inner->state);
    wrapper->parts = {inner};
    wrapper->hasDoubtfulState = inner->hasDoubtfulState;
    wrapper->settings = tensorsAmong(call);
    wrapper->settings.insert(wrapper->settings.end(), inner->settings.begin(), inner->settings.end());
    if (projects)
        GraphState::of(call).parameters.reset();
    return Value::object(wrapper);
}

Value zeroState(Call& call) {
    const Cell& cell = *cellOf(call[0]);
    const Symbol batch = call.indexTensor("batch_size");
    const Value state = cell.stateFor(call, batch.rank() == 0 ? array::sizeFrom(batch, "batch_size") : Dim(),
                                      call.dtype("dtype"), {batch});
    if (cell.hasDoubtfulState)
        throw unsupported("The state of an LSTM in a release in which it may be one tensor");
    return state;
}

} // namespace

Cell::Cell(Call& call, Dim outputs, Value state)
    : Fields("GraphCell", {{"output_size", Value::size(outputs)}, {"state_size", state}}), outputs(std::move(outputs)),
      state(std::move(state)), m_construction(call.step()) {
    GraphState::of(call).hasOtherVariables = true;
}

Dim Cell::through(Call& call, const Dim& size, const Suspect& input) {
    Dim passed = size;
    for (const auto& part : parts)
        passed = part->through(call, passed, input);
    if (addsInputs && !size.compatibleWith(outputs))
        throw Error(code::ShapeMismatch, "A residual cell adds its inputs of size {} to its outputs of size {}",
                    size.size, outputs.size)
            .blaming(input);
    if (!parts.empty() || !size.known() || GraphState::of(call).isReplaying)
        return outputs;
    if (!m_inputs) {
        m_inputs = size;
        const Index units = leavesOf(state).front().integer();
        GraphState::of(call).addWeight(
            call, {size.size + outputs.size + 1, gates * (state.isInteger() ? outputs.size : units)});
    } else if (m_inputs->size != size.size) {
        // Until TensorFlow 1.1, a cell made other weights in each scope.
        Error error =
            Error(code::LayerInput, "One cell is used for inputs of size {} and of size {}", m_inputs->size, size.size)
                .helping("Since TensorFlow 1.1 a cell keeps its weights: make a new one for each layer")
                .blaming(input);
        if (dialectOf(call).isAfter11())
            throw error;
        if (!dialectOf(call).isBefore1())
            call.tracer().report(Finding::Kind::Warning, Fault(std::move(error), call.step()));
    }
    return outputs;
}

Value Cell::stateFor(Call& call, const Dim& batch, DType dtype, const std::vector<Symbol>& inputs) const {
    Values leaves = leavesOf(state);
    for (Value& leaf : leaves)
        leaf = shaped(call, inputs, dtype, {batch, dimOf(leaf)});
    return withLeaves(state, leaves);
}

Dim Cell::fitState(Call& call, const char* parameter, Dim batch, const Suspect& input) const {
    const Values given = leavesOf(call[parameter]), sizes = leavesOf(state);
    if (given.size() != sizes.size() && (hasDoubtfulState || !std::ranges::all_of(given, &Value::hasSymbol)))
        return batch;
    // One tensor held the whole state until TensorFlow 0.11, and a stacked one may still unpack.
    if (given.size() != sizes.size())
        throw unsupported("A state of another structure than the cell's");
    for (std::size_t i = 0; i < given.size(); ++i) {
        const Symbol part = call.convert(given[i], parameter);
        const StaticShape wanted{batch, dimOf(sizes[i])};
        if (!wanted.compatibleWith(part.shape())) {
            const int item = call[parameter].isSequence() ? 0 : -1;
            throw Error(code::ShapeMismatch, "The cell needs a state of shape {}, but gets {}", wanted.text(),
                        part.shape().text())
                .blaming(part.rank() != 2 ? rankOf(parameter, item)
                                          : axisOf(parameter, batch.compatibleWith(part.shape()[0]), item))
                .blaming(input);
        }
        batch = batch.known() ? batch : part.shape()[0].known() ? part.shape()[0] : batch;
    }
    return batch;
}

std::shared_ptr<Cell> cellOf(const Value& value) {
    std::shared_ptr<Cell> cell = value.as<Cell>();
    if (!cell)
        throw unsupported("Using " + value.description() + " as a recurrent cell");
    return cell;
}

void defineCells(const Definer& define) {
    const auto add = [&](std::string_view names, std::string_view parameters, std::string_view help,
                         TraceFunction trace) {
        define.tolerant(namesUnder("tf.compat.v1.nn.rnn_cell.", names), fmt::format("{}, *args, **kwargs", parameters),
                        help, std::move(trace));
    };
    add("BasicRNNCell", "num_units", "A plain recurrent cell.", [](Call& call) { return simpleCell(call, 1); });
    add("GRUCell GRUBlockCell", "num_units", "A gated recurrent cell.", [](Call& call) { return simpleCell(call, 3); });
    add("BasicLSTMCell", "num_units, forget_bias=1.0, state_is_tuple=None", "An LSTM cell.", lstmCell);
    add("LSTMCell", "num_units, use_peepholes=False, cell_clip=None, initializer=None, num_proj=None", "An LSTM cell.",
        lstmCell);
    add("LSTMBlockCell LayerNormBasicLSTMCell", "num_units", "An LSTM cell.", lstmCell);
    define.function("tf.compat.v1.nn.rnn_cell.MultiRNNCell", "cells, state_is_tuple=True", "A stack of cells.",
                    stackedCells);
    add("ResidualWrapper", "cell", "A cell that adds its inputs to its outputs.", [](Call& call) {
        const Value wrapper = wrappedCell(call, false);
        if (const auto cell = wrapper.as<Cell>())
            cell->addsInputs = true;
        return wrapper;
    });
    add("DropoutWrapper DeviceWrapper", "cell", "A cell with the sizes of another.",
        [](Call& call) { return wrappedCell(call, false); });
    add("OutputProjectionWrapper", "cell, output_size", "A cell with a dense layer after it.",
        [](Call& call) { return wrappedCell(call, true); });
    define.function("tf.compat.v1.nn.rnn_cell.LSTMStateTuple", "c, h", "The state of an LSTM cell.",
                    [](Call& call) { return pairState(call[0], call[1]); });
    define.function("GraphCell.zero_state", "self, batch_size, dtype", "A state to start from (shape only).",
                    zeroState);
}

} // namespace shapescope::version1
