#include "core/facts/axes.h"

namespace shapescope {

bool isBatchAxis(const Dim& dim) {
    return dim.origin && dim.origin->step && dim.origin->step->written().is({Trait::Batches, Trait::LoadsBatches});
}

bool isBatched(const TensorType& type) {
    return type.rank() > 0 && isBatchAxis(type.shape[0]);
}

bool isChannelCount(Index size) {
    return size == 1 || size == 3 || size == 4;
}

bool looksLikeImage(const TensorType& type) {
    const int rank = type.rank() - isBatched(type);
    if (!type.isDense() || !isReal(type.dtype))
        return false;
    if (type.meaning && type.meaning->role == Meaning::Role::Image)
        return rank >= 2 || !type.shape.hasRank();
    const auto isSide = [](const Dim& dim) { return !dim.known() || dim.size >= 8; };
    return rank == 3 && isSide(type.shape[-3]) && isSide(type.shape[-2]) && isChannelCount(type.shape[-1].size);
}

Axes::Axes(const FlowValue& value) {
    const StaticShape& shape = value.type.shape;
    const int rank = shape.rank();
    if (rank < 0)
        return;
    while (batch < rank && isBatchAxis(shape[batch]))
        ++batch;
    const bool endsInChannels = rank >= 3 && isChannelCount(shape[-1].size);
    // A function that reshapes a batch makes its first axis anew.
    if (batch == 0 && (rank == 4 || (value.stage == 0 && rank > 0 && !(rank == 3 && endsInChannels))))
        batch = 1;
    exampleRank = rank - batch;
    if (exampleRank == 2) {
        height = rank - 2;
    } else if (exampleRank >= 3 && !endsInChannels && isChannelCount(shape[-3].size)) {
        channel = rank - 3;
        height = rank - 2;
    } else if (exampleRank >= 3) {
        height = rank - 3;
        channel = rank - 1;
    }
}

AxisRole Axes::roleOf(Index axis) const {
    axis += axis < 0 ? batch + exampleRank : 0;
    return axis < 0                         ? AxisRole::Other
           : axis < batch                   ? AxisRole::Batch
           : axis == channel                ? AxisRole::Channel
           : axis == height                 ? AxisRole::Height
           : isSpatial() && axis == width() ? AxisRole::Width
                                            : AxisRole::Other;
}

Index channelsOf(const FlowValue& value) {
    const Axes axes(value);
    return axes.channel >= 0 ? value.type.shape[axes.channel].size : axes.isSpatial() ? 1 : -1;
}

} // namespace shapescope
