#include "core/ops/version1/cell.h"
#include "core/ops/version1/support.h"
#include "core/trace/control_flow.h"

// Running TensorFlow 1's cells along sequences. The results have shapes only.

namespace shapescope::version1 {
namespace {

/// The parameter `inputs` of a call, as cells read it.
class Sequences {
public:
    enum class Form { OneStep, Steps, OneTensor };

    Sequences(Call& call, Form form) : m_call(call), m_form(form), m_needs(tensorsAmong(call)) {
        const Value& given = call["inputs"];
        if (form == Form::Steps && (!given.isSequence() || given.items().empty()))
            throw Error(code::StructureMismatch, "{} needs a list with a tensor for each step, but gets {}",
                        call.title(), given.description())
                .helping("Use tf.unstack(x, axis=1), or dynamic_rnn")
                .blaming(structureOf("inputs"));
        if (form != Form::Steps && given.isSequence() && !given.items().empty() && given.items()[0].is(Kind::Tensor)) {
            if (form == Form::OneStep || given.items()[0].symbol().rank() != 2)
                throw unsupported("A cell with several inputs");
            throw Error(code::StructureMismatch, "{} needs one tensor with all the steps, but gets {}", call.title(),
                        given.description())
                .helping("Use tf.stack(x, axis=1), or static_rnn")
                .blaming(structureOf("inputs"));
        }
        m_item = form == Form::Steps ? 0 : -1;
        m_first = call.convert(form == Form::Steps ? given.items()[0] : given, "inputs");
        const int rank = form == Form::OneTensor ? 3 : 2;
        if (m_first.rank() >= 0 && m_first.rank() != rank)
            throw Error(code::RankMismatch, "{} needs {}, but gets {}", call.title(),
                        rank == 3 ? "the axes batch, step and feature" : "the axes batch and feature at each step",
                        m_first.type().text())
                .blaming(rankOf("inputs", m_item));
        if (!isFloating(m_first.dtype()))
            throw Error(code::DTypeNotAllowed, "{} needs floating-point inputs, but gets {}", call.title(),
                        m_first.type().text())
                .blaming(dtypeOf("inputs", m_item));
        if (!m_first.shape()[-1].known())
            throw Error(code::StaticSizeUnknown, "A cell makes its weights for the last size of its input, but gets {}",
                        m_first.shape().text())
                .blaming(m_first.rank() < 0 ? rankOf("inputs", m_item) : axisOf("inputs", rank - 1, m_item));
        m_batchAxis = form == Form::OneTensor && call.flag("time_major");
        m_batch = m_first.shape()[m_batchAxis];
        if (form != Form::OneStep && call.has("sequence_length")) {
            const Symbol lengths = call.tensor("sequence_length");
            if (form == Form::OneTensor) {
                call.requireRank("sequence_length", lengths, 1);
                commonSize(call, "{} examples meet {} lengths", axisOf("inputs", m_batchAxis), m_first,
                           axisOf("sequence_length", 0), lengths);
            }
        }
    }

    /// Gives the size of the cell's outputs, and its last state.
    std::pair<Dim, Value> through(const char* cellName, const char* stateName) {
        Cell& cell = *cellOf(m_call[cellName]);
        if (m_call.has(stateName)) {
            m_batch = cell.fitState(m_call, stateName, m_batch, axisOf("inputs", m_batchAxis, m_item));
        } else if (m_form != Form::OneStep && !m_call.has("dtype")) {
            throw Error(code::InvalidArgument, "{} needs a dtype if it gets no initial state", m_call.title())
                .blaming(valueOf("dtype"));
        } else if (m_form != Form::OneStep && m_call.dtype("dtype") != m_first.dtype()) {
            throw Error(code::DTypeMismatch, "The inputs are {}, but the state is {}", nameOf(m_first.dtype()),
                        nameOf(m_call.dtype("dtype")))
                .blaming(dtypeOf("inputs", m_item))
                .blaming(valueOf("dtype"));
        }
        m_needs.insert(m_needs.end(), cell.settings.begin(), cell.settings.end());
        const Dim size = cell.through(m_call, m_first.shape()[-1], axisOf("inputs", m_first.rank() - 1, m_item));
        if (cell.hasDoubtfulState)
            return {size, Opaque{m_call.site().span, "The state of an LSTM may be one tensor in this release"}};
        return {size, cell.stateFor(m_call, m_batch, m_first.dtype(), m_needs)};
    }

    /// In the form of the inputs.
    Value outputs(const Dim& size) const {
        const StaticShape shape = m_first.shape().replaced(m_batchAxis, m_batch).replaced(m_first.rank() - 1, size);
        const Symbol step = shaped(m_call, m_needs, m_first.dtype(), shape);
        return m_form == Form::Steps ? Value::list(Values(m_call["inputs"].items().size(), step)) : step;
    }

private:
    Call& m_call;
    Form m_form;
    std::vector<Symbol> m_needs;
    Symbol m_first;
    int m_item = -1;
    int m_batchAxis = 0;
    Dim m_batch;
};

TraceFunction oneWay(Sequences::Form form) {
    return [form](Call& call) {
        const bool isStep = form == Sequences::Form::OneStep;
        cellOf(call[0]);
        Sequences sequences(call, form);
        const auto [size, state] = sequences.through(isStep ? "self" : "cell", isStep ? "state" : "initial_state");
        return Value::tuple({sequences.outputs(size), state});
    };
}

TraceFunction bothWays(Sequences::Form form) {
    return [form](Call& call) {
        cellOf(call[0]);
        Sequences sequences(call, form);
        const auto [forward, forwardState] = sequences.through("cell_fw", "initial_state_fw");
        const auto [backward, backwardState] = sequences.through("cell_bw", "initial_state_bw");
        if (form == Sequences::Form::OneTensor)
            return Value::tuple({Value::tuple({sequences.outputs(forward), sequences.outputs(backward)}),
                                 Value::tuple({forwardState, backwardState})});
        if (call.site().name.text() == "bidirectional_rnn")
            throw unsupported("The bidirectional_rnn of TensorFlow 0");
        return Value::tuple({sequences.outputs(forward.size + backward.size), forwardState, backwardState});
    };
}

} // namespace

void defineRecurrences(const Definer& define) {
    using enum Sequences::Form;
    const Definer recurring = define.as(OpKind::Recurrent);
    constexpr auto help = "Runs cells along sequences, and gives their outputs and their last states (shape only).";
    const std::string looping = "parallel_iterations=None, swap_memory=False, time_major=False, scope=None";
    recurring.function(inVersion1("nn.dynamic_rnn"),
                       "cell, inputs, sequence_length=None, initial_state=None, dtype=None, " + looping, help,
                       oneWay(OneTensor));
    recurring.function(inVersion1("nn.static_rnn"),
                       "cell, inputs, initial_state=None, dtype=None, sequence_length=None, scope=None", help,
                       oneWay(Steps));
    recurring.function(inVersion1("nn.bidirectional_dynamic_rnn"),
                       "cell_fw, cell_bw, inputs, sequence_length=None, initial_state_fw=None, initial_state_bw=None, "
                       "dtype=None, " +
                           looping,
                       help, bothWays(OneTensor));
    recurring.function(inVersion1("nn.static_bidirectional_rnn"),
                       "cell_fw, cell_bw, inputs, initial_state_fw=None, initial_state_bw=None, dtype=None, "
                       "sequence_length=None, scope=None",
                       help, bothWays(Steps));
    recurring.function("GraphCell.__call__", "self, inputs, state, scope=None",
                       "The output and the next state of one step (shape only).", oneWay(OneStep));
}

} // namespace shapescope::version1
