#pragma once

#include "core/pipeline/plan.h"

// A tf.data script with the answers of a live run.

namespace shapescope {

namespace live {
class StageAnswers;
}

/// Before tracing. A recording without a TensorFlowRun gives no answers.
void attachAnswers(const RecordingPtr& recording, Interpreter& interpreter);
/// After tracing: withdraws the answers whose code has changed, and reports how the run ended.
void reviewAnswers(const RecordingPtr& recording, const Script& script, Interpreter& interpreter);
/// Null without a live run.
const live::StageAnswers* answersOf(const Interpreter& interpreter);

/// The script has changed so that only another live run can tell how it fares.
bool needsAnotherRun(const Plan& plan);
/// Its Python may draw or count, so it must get the elements in their order.
bool callsLivePython(const Plan& plan);
/// The live run has executed the script, and the engine sees the same files.
bool wasRunLive(const Plan& plan);
/// For a py_function: the code within it that has made the odd shape, and that shape. Nowhere for any other call.
std::pair<Span, std::string> shapeOriginIn(const Plan& plan, const Step& call, const Cancel& cancel);

} // namespace shapescope
