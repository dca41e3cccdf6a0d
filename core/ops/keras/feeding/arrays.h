#pragma once

#include "core/trace/call.h"
#include "core/trace/convert.h"

namespace shapescope::keras {

/// It is a Python list of numbers or texts, or of such lists, and no list of arrays.
bool isListOfScalars(const Value& value);
/// The nest of tensors that Keras takes it for, with tuples for lists. Errors blame `parameter`.
Value asArrays(Call& call, const Value& data, const ParameterRef& parameter);

} // namespace shapescope::keras
