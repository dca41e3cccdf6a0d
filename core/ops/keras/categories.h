#pragma once

#include "core/ops/keras/layer.h"

namespace shapescope::keras {

/// A layer's `output_mode`.
enum class Encoding { Int, OneHot, MultiHot, Count, TfIdf };

/// From the constructor's `output_mode`, which must be among `choices`. Sparse output is not supported here.
Encoding encodingOf(const Call& call, std::string_view choices);
/// Category numbers as the layer gives them. `depth` is a scalar.
Term encoded(Call& call, const Term& numbers, Encoding encoding, const Value& depth, DType dtype);

} // namespace shapescope::keras
