#pragma once

#include "core/base/feed_purpose.h"
#include "core/inspect/spec.h"

namespace shapescope {

/// A layer, which may be a model with layers of its own.
struct LayerReport {
    /// Unlike that of any other layer of the report, but for one that is shared.
    int number = 0;
    /// Keras's name; of a model that a script keeps in a variable, that variable's.
    std::string name;
    std::string className;
    /// The call that makes it.
    Span span;
    /// Empty if it was never reached.
    std::vector<TensorSpec> outputs;
    /// With those of its layers. Empty if they cannot be counted.
    std::optional<Index> parameters;
    /// The numbers of the layers of its model that it reads.
    std::vector<int> inputs;
    /// As Keras's `model.layers`.
    std::vector<LayerReport> layers;
    bool hasFailed = false;
};

/// Where labels and predictions meet.
struct LossReport {
    std::string name;
    Span span;
    std::optional<TensorSpec> targets;
    std::optional<TensorSpec> predictions;
    bool hasFailed = false;
};

/// A dataset that a model is given.
struct FeedReport {
    FeedPurpose purpose = FeedPurpose::Training;
    int stage = 0;
    /// The call of `fit` or its like.
    Span span;
    std::vector<LossReport> losses;
};

struct ModelReport : LayerReport {
    std::vector<FeedReport> feeds;
};

} // namespace shapescope
