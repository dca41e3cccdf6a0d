#pragma once

#include "core/inspect/model_report.h"

namespace shapescope::ui {

/// The layers of a model in the order of their cards: each after those that it reads, and a branch in one piece.
/// It points into the report.
struct LayerGraph {
    std::vector<const LayerReport*> layers;
    /// For each, the positions of those that it reads.
    std::vector<std::vector<int>> inputs;
    /// For each, the position of the last that reads it; `size()` if none does.
    std::vector<int> lastReaders;

    static LayerGraph of(const LayerReport& model);
    int size() const { return static_cast<int>(layers.size()); }
};

/// Data, or at least the shape of an Input, has got as far as this layer.
bool isReached(const LayerReport& layer);

} // namespace shapescope::ui
