#pragma once

#include "core/trace/call.h"

// What keras.datasets and TensorFlow Datasets have in common. Neither library is run: the types are known by name.

namespace shapescope::keras {

/// One named array of a dataset.
struct Feature {
    std::string name;
    DType dtype = DType::Int64;
    /// Of one example.
    StaticShape shape;
    /// Of a label.
    Index classCount = 0;
    std::vector<std::string> classNames;
};

/// The examples [from, to) of a split. `to` is -1 if the size of the split is not known.
struct SplitPart {
    std::string split;
    Index from = 0;
    Index to = -1;
};

Feature imageFeature(StaticShape shape);
Feature labelFeature(std::vector<std::string> classNames, std::string name = "label");
/// "0" to "9", or Fashion-MNIST's garments.
std::vector<std::string> mnistClassNames(bool isFashion);

/// Notes that the types are assumed, and whether there are values too.
void noteAssumed(Call& call, const std::string& dataset);
/// The feature of all those examples, along a first axis. Its values are read when a run needs them, if the dataset is
/// one of the catalogue's and lies on the disk; else that run says what is missing.
Symbol emitFeature(Call& call, const std::string& dataset, const Feature& feature, const std::vector<SplitPart>& parts);

} // namespace shapescope::keras
