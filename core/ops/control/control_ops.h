#pragma once

#include "core/trace/definer.h"

namespace shapescope::control {

void defineBranches(const Definer& define);
void defineLoops(const Definer& define);
void defineRowLoops(const Definer& define);
void defineTensorArrays(const Definer& define);
void defineAssertions(const Definer& define);
void defineFunctions(const Definer& define);
void defineVariables(const Definer& define);

/// Throws unless the value is something that can be called.
const Value& callable(const Call& call, const ParameterRef& parameter, const Value& value);

/// Calls a function that AutoGraph converts. Outside a stage, TensorFlow raises its errors at `call`.
Value invokedAtCall(Call& call, const Value& function, const Arguments& arguments);
/// For a call of a tf.function: the arguments with the types that its `signature` states for the last of them.
Arguments declaredArguments(Call& call);
/// Calls the `function` with those, within a graph. The results have the shapes that follow from the real arguments.
Value invokedWithSignature(Call& call);
/// As the condition of a branch or a loop in a graph, which TensorFlow builds of any dtype but runs only of bools.
Symbol conditionFrom(Call& call, const Symbol& given, const char* parameter);

} // namespace shapescope::control
