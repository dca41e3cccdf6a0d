#pragma once

#include "core/base/feed_purpose.h"
#include "core/inspect/spec.h"

namespace shapescope {

struct WeightReport {
    std::string name;
    ShapeSpec shape;
};

/// A layer, which may be a model with layers of its own.
struct LayerReport {
    /// Unlike that of any other layer of the report, but for one that is shared.
    int number = 0;
    /// Keras's name; of a model that a script keeps in a variable, that variable's.
    std::string name;
    std::string className;
    /// The call that makes it.
    Span span;
    /// That call is its own, and not one that makes a whole model.
    bool isWritten = true;
    /// What its first call gets and gives. Empty if it was never reached.
    std::vector<TensorSpec> arguments;
    std::vector<TensorSpec> outputs;
    /// With those of its layers. Empty if they cannot be counted.
    std::optional<Index> parameters;
    /// Without those of its layers.
    std::vector<WeightReport> weights;
    /// The numbers of the layers of its model that it reads.
    std::vector<int> inputs;
    /// As Keras's `model.layers`.
    std::vector<LayerReport> layers;
    bool hasFailed = false;
    /// Why it is not checked; empty if it is.
    std::string doubt;

    /// Itself, or one within it at any depth; null if there is none.
    const LayerReport* find(int layer) const;
};

/// Where labels and predictions meet.
struct LossReport {
    std::string name;
    Span span;
    std::optional<TensorSpec> targets;
    std::optional<TensorSpec> predictions;
    bool hasFailed = false;
    /// The number of the model's layer that gives the predictions; 0 if that is not known.
    int layer = 0;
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
    /// Each as the feed has it in which it fails, or else the first. If none reaches them, the one that it is compiled
    /// with, which has no types.
    std::vector<LossReport> losses;
};

/// A model, or one of its layers or losses.
struct ModelPart {
    /// The model's number; 0 for no part of any.
    int model = 0;
    /// The number of a layer at any depth, or 0.
    int layer = 0;
    /// A position in ModelReport::losses, or -1.
    int loss = -1;

    explicit operator bool() const { return model != 0; }
    bool operator==(const ModelPart&) const = default;
};

} // namespace shapescope
