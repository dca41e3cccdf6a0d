#pragma once

#include "core/syntax/tree.h"
#include "core/trace/value.h"

// The values of expressions. What cannot be followed gives an Opaque; what Python refuses throws Fault.

namespace shapescope::python {

struct Runtime;

Value evaluate(Runtime& runtime, const syntax::Expression& expression);
Argument operand(Runtime& runtime, const syntax::Expression& expression);
/// As `evaluate`, but a library's name stays a name even if it is not known, so that it can be spelt out in full.
Value reference(Runtime& runtime, const syntax::Expression& expression);
/// An Opaque for the Name of something that the library does not know; any other value as it is.
Value resolved(Runtime& runtime, Value value, const Span& span);
/// As `evaluate`, but a fault that can be recovered from gives its Opaque.
Value guarded(Runtime& runtime, const syntax::Expression& expression);
/// As `evaluate`, but `...` stands for a value of `name` that its author left out.
Value given(Runtime& runtime, const syntax::Expression& expression, std::string_view name);
/// The truth of a condition, or of the answer that was given for it: a bool, or an Opaque.
Value decide(Runtime& runtime, const Argument& condition);

} // namespace shapescope::python
