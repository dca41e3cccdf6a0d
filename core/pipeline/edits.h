#pragma once

#include "core/base/pipeline.h"
#include "core/base/source.h"

// Each edit keeps the flow connected: whatever read the stage above a new one reads the new one, and whatever read a
// stage that goes reads that stage's input. Positions count from 0.

namespace shapescope {

struct Op;

/// A stage of that op with the initial values of its fields.
Stage newStage(const Op& op);

/// The op reads more than one stage, as zip and concatenate do.
bool joinsLanes(const Op& op);

/// Below the stage at `position - 1`. A source starts a new lane, and is read by nothing yet. A stage that joins lanes
/// and names no inputs reads the nearest loose end as well.
Pipeline withStageInserted(Pipeline pipeline, int position, Stage stage);
Pipeline withStageRemoved(Pipeline pipeline, int position);
/// Its note and its comments stay in its place, as comments.
Pipeline withStageRemovedKeepingComments(Pipeline pipeline, int position);
/// The stage ends up at `to`.
Pipeline withStageMoved(Pipeline pipeline, int from, int to);
/// Empty code removes the argument.
Pipeline withArgument(Pipeline pipeline, int position, std::string_view name, std::string code);
/// The stage at `position` reads those at `inputs`, which get ids if they have none.
Pipeline withInputs(Pipeline pipeline, int position, const std::vector<int>& inputs);
/// `span` lies in the definitions, an argument or a binding of this pipeline.
Pipeline withTextReplaced(Pipeline pipeline, const Span& span, std::string_view text);

} // namespace shapescope
