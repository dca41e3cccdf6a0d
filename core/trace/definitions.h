#pragma once

#include "core/trace/value.h"
#include "core/types/step.h"

namespace shapescope {

class Call;

/// One value of the program, with the op that computes it. A call that states a kind defines its results; any other
/// is lowered onto the calls that it is made of, as Rescaling is onto a cast, a product and a sum.
struct Definition {
    Semantics semantics;
    /// The call that defines it, which may be a part of one that the user wrote.
    StepPtr step;
    /// As it was then, whatever is assigned to it later. Null for a Python value, such as a number that `random` draws.
    Symbol symbol;
    /// What it is computed from, where that is not all the operands of `step`.
    std::optional<std::vector<Operand>> inputs;
    /// It was traced into a function, and not computed at once.
    bool inFunction = false;
};

/// Records that `call` computes `symbol` from `inputs`, and gives the symbol's type the new definition.
void defineValue(const Call& call, Semantics semantics, const Symbol& symbol, const std::vector<Symbol>& inputs);
/// Defines what a call that has ended gave or changed in place, unless its parts have done so.
void defineResults(const Call& call, const Value& result);
/// The dataset of a stage, with a definition of its own for each component.
Symbol withDefinedComponents(const Call& call, const Symbol& dataset);

} // namespace shapescope
