#pragma once

#include "core/facts/dataflow.h"

// What the axes of a value stand for.

namespace shapescope {

enum class AxisRole { Other, Batch, Height, Width, Channel };

/// The axis counts the examples of a batch.
bool isBatchAxis(const Dim& dim);
bool isBatched(const TensorType& type);
/// Images have 1, 3 or 4.
bool isChannelCount(Index size);
/// Its source says so, or it has the axes of one image or of a batch of them, with the channels last.
bool looksLikeImage(const TensorType& type);

/// The axes of a value, read as if its examples were images. Nothing but the batch has a role if they cannot be.
struct Axes {
    /// How many leading axes count examples. An array outside any stage holds all the examples, and so has one.
    int batch = 0;
    // Each is -1 if there is none.
    int height = -1;
    int channel = -1;
    /// The rank of one example; -1 if it is not known.
    int exampleRank = -1;

    explicit Axes(const FlowValue& value);

    bool isSpatial() const { return height >= 0; }
    int width() const { return height + 1; }
    /// Negative axes count from the end.
    AxisRole roleOf(Index axis) const;
};

/// 1 for an image without an axis for them, and -1 if their number is not known.
Index channelsOf(const FlowValue& value);

} // namespace shapescope
