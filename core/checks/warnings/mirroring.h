#pragma once

#include "core/checks/warnings/warnings.h"

namespace shapescope::checks {

/// Offers to mirror a mask or boxes with the image that `flip` mirrors alone. `partner` is a later form of them.
/// Boxes get the offer only if their images show clearly which convention they follow.
void offerToMirror(const Facts& facts, Warning warning, const FlowValue& flip, const FlowValue& partner, Role role);

} // namespace shapescope::checks
