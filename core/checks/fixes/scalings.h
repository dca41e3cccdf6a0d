#pragma once

#include "core/checks/fixes/model_edits.h"
#include "core/facts/preparation.h"

namespace shapescope::checks {

/// Takes these scalings out of the text, be they formulas, calls or layers. `pattern`, with `$` for the pixels, takes
/// the place of the last. Each list holds those of one value, in order.
Edit withoutScalings(const std::vector<FlowValues>& lists, const std::string& pattern = "$");
/// All that is written of it is its constant, as for the `rescale` of an ImageDataGenerator.
bool isSetting(const FlowValue& scaling);
/// The call to change for a scaling: its own, or that which made the object that does it.
StepPtr settingOf(const FlowValue& scaling);

} // namespace shapescope::checks
