#pragma once

#include "core/live/tensorflow/stage_answers.h"
#include "core/pipeline/plan.h"

// Which things of a live run are those of a plan.

namespace shapescope {

/// As in RealCall.
std::tuple<std::string, int, int> endOfCall(const Span& call);
/// By the numbers of the stages, the positions of their calls. A stage that the real script never made has none.
std::map<int, int> realCallsOf(const Plan& plan, const live::TensorFlowRun& run);
/// For a stage that stands for what unfollowed code has made: the real dataset; negative if that is not known.
int realDatasetOf(const Plan& plan, int number, const live::TensorFlowRun& run);

/// The engine's value is, but for rounding, the real one. So it is where the two cannot be compared.
bool agreesWithReal(const Value& own, const Value& real);
bool agreesWithReal(const ElementType& own, const ElementType& real);

} // namespace shapescope
