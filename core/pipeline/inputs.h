#pragma once

#include "core/base/pipeline.h"

namespace shapescope {

/// Its op reads no other stage.
bool isSource(const Stage& stage);
/// The positions of the stages that the one at `position` reads; -1 for an id that no earlier stage has.
std::vector<int> inputsOf(const Pipeline& pipeline, int position);

} // namespace shapescope
