#pragma once

#include "core/ops/random/draws.h"

namespace shapescope {

/// A float64 tensor of `shape` in which each item is `draw(its position)`.
Tensor drawn(const Shape& shape, const std::function<double(Index)>& draw);
/// 0 to count - 1 in a random order.
std::vector<Index> shuffledOrder(Index count, Draws& draws);
/// A position, drawn in proportion to weights of which `runningSums` are the running sums.
Index drawWeighted(std::span<const double> runningSums, Draws& draws);
/// With scale 1.
double drawGamma(double shape, Draws& draws);

void defineDistributions(const Definer& define);

} // namespace shapescope
