#pragma once

#include "core/base/subject.h"
#include "core/checks/fixes/patching.h"

// Patches to a script and its modules, with no need of a Plan.

namespace shapescope::checks {

/// The text that the script has for itself, or for the module in that file. Throws Error if that cannot be read.
SourcePtr sourceOf(const Script& script, const SourcePlace& place);
/// With another text for itself, or for the module in that file. Throws Error if a notebook could not hold it.
Script withText(Script script, const SourcePlace& place, std::string text);
/// The patches lie in sources whose places are the script or its modules, and whose texts are those of `sourceOf`.
/// Throws Error otherwise, or if they overlap.
Script patched(Script script, const std::vector<Patch>& patches);
/// Adds a statement such as `import torch` to the imports at the top of the source. Nothing if the name that it sets is
/// imported there already.
std::optional<Patch> importPatch(const SourcePtr& source, std::string_view statement);

} // namespace shapescope::checks
