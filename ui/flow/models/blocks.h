#pragma once

#include "ui/flow/models/layer_graph.h"

#include <QString>

namespace shapescope::ui {

/// A single layer, or layers in a row that fold into one card.
struct Block {
    /// Positions in a LayerGraph; `end` is one past the last.
    int begin = 0;
    int end = 0;
    /// "Residual block × 4"
    QString title;
    /// Empty for a single layer.
    std::vector<Block> parts;

    int size() const { return end - begin; }
};

/// Covers all layers. Those of a small model stay single, and so do a model's inputs and its last layer.
std::vector<Block> blocksOf(const LayerGraph& graph);

} // namespace shapescope::ui
