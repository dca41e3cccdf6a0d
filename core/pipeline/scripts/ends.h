#pragma once

#include "core/trace/interpreter.h"

namespace shapescope {

/// A dataset that may run, and the value that the script holds it by; None if no variable does.
struct HeldDataset {
    int stage = 0;
    Value value;
};

/// A dataset that came from one call together with others, or that is not known, is no stage yet. This gives it as
/// one, written at `span`.
Value asStage(const Value& value, const Span& span, Interpreter& interpreter);
/// Makes a stage of every dataset that a variable is left with, so that any of them can be the output.
void stageVariables(Interpreter& interpreter);
/// The dataset in the variable `name`, or in the last one assigned if `name` is empty. Its stage is 0 if there is none.
HeldDataset assignedDataset(const Interpreter& interpreter, std::string_view name);
/// Keeps the stage from running if it is not certain that the script is left with it, and gives its number.
int confirmed(const HeldDataset& dataset, Interpreter& interpreter);
/// The last stage of each of the script's datasets, with `output` first.
std::vector<int> endsOf(const Interpreter& interpreter, int output);

} // namespace shapescope
