#pragma once

#include "core/pipeline/plan.h"

namespace shapescope {

/// Gives the stages and the definitions of a pipeline the comments above and beside their lines in the script that it
/// was lifted from.
void adoptComments(const Plan& script, Pipeline& pipeline);

} // namespace shapescope
