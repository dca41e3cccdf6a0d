#pragma once

#include "core/base/subject.h"

// Working out what a live run has to say of a tf.data script.

namespace shapescope {

/// Fields for the probe's request, as a JSON object: the stages that are to be waited for. It is empty for a script of
/// PyTorch, or of neither. With `trains`, no training before the last stage is cut short.
std::string liveHintsFor(const Script& script, bool trains, const Cancel& cancel);

/// Finds the real call of each stage, and decides how little must come from TensorFlow so that the engine can compute
/// the rest. `recording` has a TensorFlowRun, which no other thread sees yet.
void settleAnswers(const RecordingPtr& recording, const Cancel& cancel);

} // namespace shapescope
