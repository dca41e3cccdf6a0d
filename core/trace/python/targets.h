#pragma once

#include "core/trace/python/facts.h"
#include "core/trace/value.h"

// What stands on the left of `=`.

namespace shapescope::python {

struct Runtime;

void assign(Runtime& runtime, const syntax::Expression& target, const Value& value);
void remove(Runtime& runtime, const syntax::Expression& target);
/// Nothing if the place holds no value.
std::optional<Value> read(Runtime& runtime, const Place& place);
/// Nothing empties the place. Throws no Fault.
void write(Runtime& runtime, const Place& place, const std::optional<Value>& value);

} // namespace shapescope::python
