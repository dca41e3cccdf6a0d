#pragma once

#include "core/tensor/tensor.h"

namespace shapescope {

/// Reads a number as TensorFlow does, with a sign and with spaces around it, into item `at` of `target`. That is of
/// float32, float64, or an integer dtype of 32 or 64 bits. False if the text is no such number.
bool parseNumber(std::string_view text, Tensor& target, Index at);
/// `parseNumber` would succeed.
bool readsAs(DType dtype, std::string_view text);

} // namespace shapescope
