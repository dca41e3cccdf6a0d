#pragma once

#include "core/ops/keras/models/model.h"

namespace shapescope::keras {

/// One batch, once it has been through a model. What it lacks is None.
struct Batch {
    Value targets;
    Value predictions;
    Value sampleWeights;
};

enum class Objectives { Losses, Metrics, Both };

/// Applies what the model was compiled with, as Keras does, and gives the total loss. While a feed is traced, each loss
/// is added to the trace's last one. Throws Fault.
Value traceObjectives(Call& call, const Model& model, const Batch& batch, Objectives which = Objectives::Both);

/// Keras's name for one of its own losses, given by name, as a function or as an object; empty for anything else.
std::string lossNameOf(const Value& loss);

} // namespace shapescope::keras
