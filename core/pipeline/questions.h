#pragma once

#include "core/pipeline/plan.h"

// What a person can tell Shapescope about code that it cannot evaluate, and what a script offers them.

namespace shapescope {

/// In the order of the stages, each name once. An answer may bring up further questions.
std::vector<Question> questionsOf(const Plan& plan);

/// Of a script, in the order of their lines; none for a pipeline.
std::vector<FoundPipeline> pipelinesIn(const Plan& plan);

/// The "Model expects" stage for the input shape, output size and loss that a script states for its Keras model.
std::optional<Stage> proposedModelStage(const Plan& plan);

} // namespace shapescope
