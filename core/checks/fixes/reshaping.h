#pragma once

#include "core/types/tensor_type.h"

namespace shapescope::checks {

/// One way to give a tensor another shape.
struct Reshaping {
    /// What is wrong, if this is the way: "the channels come first".
    std::string reason;
    std::string title;
    /// Python, with `$` for the tensor.
    std::string pattern;
    std::string cost;
};

/// The ways from a type to a shape, in which -1 is any size. The likeliest comes first.
std::vector<Reshaping> reshapingsOf(const TensorType& type, const std::vector<Index>& wanted);

} // namespace shapescope::checks
