#pragma once

#include "core/trace/value.h"

namespace shapescope::python {

/// The items of a text: one str for each character of a str, one int for each byte of bytes.
Values charactersOf(const Value& text);
/// Bytes if `model` is bytes, else a str.
Value textLike(const Value& model, std::string text);

} // namespace shapescope::python
