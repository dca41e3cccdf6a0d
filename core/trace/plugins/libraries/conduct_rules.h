#pragma once

#include "core/trace/python/objects.h"
#include "core/trace/python/unfollowed/conduct.h"

// What calls into libraries do when they are not followed. A call of which nothing is known may do anything.

namespace shapescope::python {

/// `libraryState` holds the random generators that libraries share.
Conduct conductByRules(const UnfollowedCall& call, const Variables& libraryState);
/// Patterns for what the call may write. `isForeign` is as in Conduct.
std::vector<std::string> filesWrittenBy(const UnfollowedCall& call, bool isForeign);

/// The canonical path belongs to a library that only prints, plots, logs or picks devices, so there is nothing in it to
/// check.
bool isForOutput(std::string_view path);
bool isPyTorch(std::string_view path);

} // namespace shapescope::python
