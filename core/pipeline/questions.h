#pragma once

#include "core/pipeline/plan.h"

// What a person can tell Shapescope about code that it cannot evaluate, and what a script offers them.

namespace shapescope {

/// In the order of the stages, each name once. An answer may bring up further questions.
std::vector<Question> questionsOf(const Plan& plan);

/// The plan's subject as a pipeline in which `code` answers the question. It is Python for a value (`224`,
/// `np.load('x.npy')`, `tf.data.TextLineDataset('a.txt')`), or for a type alone, which gives shapes without data
/// (`tf.TensorSpec([None, 4], tf.float32)`, or a tuple or dict of those). A dataset's type is that of its element.
Pipeline withAnswer(const Plan& plan, const Question& question, std::string code);

/// Of a script, in the order of their lines; none for a pipeline.
std::vector<FoundPipeline> pipelinesIn(const Plan& plan);

/// The "Model expects" stage for the input shape, output size and loss that a script states for its Keras model.
std::optional<Stage> proposedModelStage(const Plan& plan);

} // namespace shapescope
