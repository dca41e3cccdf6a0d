#pragma once

#include "core/base/feed_purpose.h"
#include "core/graph/graph.h"
#include "core/types/step.h"

// What tracing leaves behind of a script's models.

namespace shapescope {

/// A layer, or a model with its layers.
struct TracedLayer {
    /// Layers are numbered from 1, as they are made.
    int number = 0;
    /// Keras's name; of a model that a script keeps in a variable, that variable's.
    std::string name;
    std::string className;
    /// The call that made it.
    Span span;
    /// Those of its first call. Empty if it was never reached.
    std::vector<TensorType> outputs;
    /// With those of its layers. Empty if they cannot be counted.
    std::optional<Index> parameters;
    /// The numbers of the layers of its model that it reads.
    std::vector<int> inputs;
    /// As `model.layers`.
    std::vector<TracedLayer> layers;
    /// A call of it failed.
    bool hasFailed = false;
    /// Why it is not checked; empty if it is.
    std::string doubt;
};

/// Where labels and predictions meet.
struct TracedLoss {
    std::string name;
    /// Where the loss is named.
    Span span;
    std::optional<TensorType> targets;
    std::optional<TensorType> predictions;
    bool hasFailed = false;
};

/// The elements of a stage on their way through a model.
struct TracedFeed {
    FeedPurpose purpose = FeedPurpose::Training;
    /// The model's number as a layer.
    int model = 0;
    int stage = 0;
    /// The call of `fit` or its like.
    StepPtr step;
    /// Its parameters are the components of an element. Null where the script's own loop feeds the model.
    std::shared_ptr<Graph> graph;
    std::vector<TracedLoss> losses;
};

} // namespace shapescope
