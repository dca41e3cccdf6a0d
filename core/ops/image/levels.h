#pragma once

#include "core/ops/common/term.h"

// How tf.image's adjust_ and random_ ops are built. The image is the call's first argument.

namespace shapescope::image {

/// Adjusts the image on a scale of 0 to 1, and gives it its own dtype again.
Value inFloats(Call& call, bool saturates, const std::function<Term(const Term&)>& adjust);
/// For (image, max_delta, seed): applies `op` with a number drawn from either side of 0.
TraceFunction byRandomDelta(std::string_view op, double most);
/// For (image, lower, upper, seed): applies `op` with a number drawn from that range.
TraceFunction byRandomFactor(std::string_view op, DType dtype = DType::Float32);

} // namespace shapescope::image
