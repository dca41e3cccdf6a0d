#pragma once

#include "core/checks/diagnostic.h"

namespace shapescope::checks {

/// An error for each condition that no pipeline can meet.
std::vector<Diagnostic> mistakesIn(const Lesson& lesson);

/// An item of `yields` as Shapescope prints types. Teachers space them as they like, and may write `None`, round
/// brackets, capitals and `tf.`. Throws Error if it is no type.
std::string yieldedType(const std::string& written);

} // namespace shapescope::checks
