#pragma once

#include "core/live/recording.h"
#include "core/trace/call.h"
#include "core/types/element_type.h"

// The parts of a pipeline that the live run's Python computes. `recording` has a TensorFlowRun.

namespace shapescope::live {

/// The stages of one trace that stream, by their real datasets.
using StreamSteps = std::map<int, StepPtr>;

/// The result of a stage's call: the elements of that real dataset, which have this type. The stage joins `steps`.
Value emitStream(Call& call, const RecordingPtr& recording, int dataset, DatasetType type, StreamSteps& steps);
/// Calls that py_function of that real call for each element.
MultiKernel resultsKernel(Call& call, const RecordingPtr& recording, int realCall, int function,
                          std::vector<TensorType> results);

} // namespace shapescope::live
