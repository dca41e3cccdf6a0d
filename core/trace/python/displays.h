#pragma once

#include "core/syntax/tree.h"
#include "core/trace/value.h"

// The expressions that spell a value out.

namespace shapescope::python {

struct Runtime;

/// A string, a number, a constant or a slice.
Value evaluateLiteral(Runtime& runtime, const syntax::Expression& expression);
Value evaluateFormattedString(Runtime& runtime, const syntax::FormattedString& string);
Value evaluateCollection(Runtime& runtime, const syntax::Collection& collection);
Value evaluateDictionary(Runtime& runtime, const syntax::Dictionary& dictionary);
Value evaluateComprehension(Runtime& runtime, const syntax::Comprehension& comprehension);

} // namespace shapescope::python
