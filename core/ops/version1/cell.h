#pragma once

#include "core/trace/call.h"

namespace shapescope::version1 {

/// A recurrent cell of TensorFlow 1, or a stack of them.
class Cell : public Fields {
public:
    /// `state` is a size, or a nest of sizes.
    Cell(Call& call, Dim outputs, Value state);

    StepPtr construction() const override { return m_construction; }
    /// The size that it gives for inputs of that size. `input` is the parameter's axis that has it.
    Dim through(Call& call, const Dim& size, const Suspect& input);
    /// The tensors of a state for that many examples.
    Value stateFor(Call& call, const Dim& batch, DType dtype, const std::vector<Symbol>& inputs) const;
    /// Checks the parameter's state, and gives the number of examples that it and `batch` have in common.
    Dim fitState(Call& call, const char* parameter, Dim batch, const Suspect& input) const;

    Dim outputs;
    Value state;
    /// Those that it stacks or wraps.
    std::vector<std::shared_ptr<Cell>> parts;
    /// Tensors that each step reads, such as the probabilities of dropout.
    std::vector<Symbol> settings;
    /// How many sets of weights it has, each with one column for each unit.
    int gates = 0;
    bool addsInputs = false;
    /// Whether its state is a tuple depends on the release.
    bool hasDoubtfulState = false;

private:
    StepPtr m_construction;
    std::optional<Dim> m_inputs;
};

/// Gives up unless the value is a cell that is followed.
std::shared_ptr<Cell> cellOf(const Value& value);

} // namespace shapescope::version1
