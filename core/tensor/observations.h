#pragma once

#include "core/tensor/fault.h"

#include <map>
#include <optional>

namespace shapescope {

/// What a run saw of one component as it left a stage.
struct ComponentObservation {
    /// How many elements had each shape, for the first 256 different shapes.
    std::map<Shape, Index> shapes;
    Shape lastShape;

    // The rest covers numbers and bools. For large tensors it comes from a sample of the elements.
    Index valuesSeen = 0;
    double least = 0;
    double most = 0;
    double sum = 0;
    Index nanCount = 0;
    Index infinityCount = 0;
    /// Of single integers, such as labels: how often each value came, for the first 4,096 different values.
    std::map<Index, Index> valueCounts;
};

struct StageObservation {
    Index elements = 0; ///< That left the stage, over all passes.
    Index passes = 0;
    /// The length of the first pass, if it reached its end.
    std::optional<Index> passLength;
    /// Spent in this stage itself, without its inputs.
    double seconds = 0;
    std::vector<ComponentObservation> components;
    /// The first few elements, as far as they are small enough to keep.
    std::vector<Witness> first;
    /// Of ignore_errors: how many failures it dropped, and the first 1,000.
    Index droppedCount = 0;
    std::vector<FaultPtr> dropped;
};

/// By stage number.
using Observations = std::map<int, StageObservation>;

/// What one run met.
struct RunEvidence {
    int stage = 0; ///< The one that ran.
    /// It reached the end of that stage's elements.
    bool complete = false;
    Observations observations;
    /// The first 1,000, in order.
    std::vector<FaultPtr> failures;
    Index failureCount = 0;
};

} // namespace shapescope
