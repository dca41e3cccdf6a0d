#pragma once

#include "core/stages/batching/batcher.h"

namespace shapescope {

/// The arguments `padded_shapes` and `padding_values` of a call.
struct Padding {
    Padding(Call& call, const ElementType& element);

    /// The type of one example after padding.
    ElementType examples;
    /// For each component its padded shape, with -1 where the largest example decides, and then its padding value.
    std::vector<Symbol> inputs;
    /// For each component: all examples have the padded shape already.
    std::vector<bool> isWhole;
};

/// From the values of Padding::inputs. `filler` takes the place of each -1.
std::vector<Joiner> paddingJoiners(std::span<const Tensor> inputs, const std::vector<bool>& isWhole, Index filler = -1);

std::vector<Field> paddingFields();

} // namespace shapescope
