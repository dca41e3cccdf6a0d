#pragma once

#include "core/base/source.h"

#include <string>
#include <vector>

namespace shapescope::live {

/// The words of a script that may have a part in a value which the statement around `anchor` computes. If they are
/// the same after an edit, so is that value. Left out are comments, blanks, `unrelated` pieces of code, the later
/// statements, and the constants and functions that nothing else uses.
///
/// With `runsLater`, as a generator does, later statements count if they start with a name that the rest mentions.
std::string codeBehind(const SourcePtr& script, const Span& anchor, const std::vector<Span>& unrelated, bool runsLater);

} // namespace shapescope::live
