#pragma once

#include "core/trace/registry.h"

// The names and the orders of arguments that TensorFlow 1 itself has changed, and its second paths to one function.

namespace shapescope::python {

/// The path under which the function is registered, if that is another one; else empty.
std::string registeredSpelling(std::string_view path);
/// Only TensorFlow 0.x has a function of this name.
bool isBeforeVersion1(std::string_view name);
/// Puts the positional arguments of a call for TensorFlow 0.x in today's order, where they cannot mean anything else.
/// False if they are in that order.
bool reorderOldArguments(const Op& op, Arguments& arguments);

} // namespace shapescope::python
