#pragma once

#include "core/tensor/tensor.h"

namespace shapescope::auditing {

std::uint64_t digestOf(std::string_view bytes);
/// Of the shape and the values of a dense, ragged or sparse tensor. Numbers count by value, whatever their dtype;
/// `narrows` rounds them to float32 first.
std::uint64_t digestOf(const Tensor& tensor, bool narrows = false);
/// A vector without the zeros or empty texts at its end.
Tensor withoutPadding(const Tensor& vector);

} // namespace shapescope::auditing
