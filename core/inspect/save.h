#pragma once

#include "core/base/subject.h"

// Writing a subject as a pipeline file (.toml) or a script (.py), as the name's ending says. A script that reads the
// drawn sample gets its images beside it. These throw Error, and then replace nothing.

namespace shapescope {

/// Writes the subject's stages anew. It refuses to replace the subject's own file, the script that it came from, or
/// anything that it reads.
void saveConverted(const Subject& subject, const std::string& file, const PlanOptions& options = {},
                   const CodeOptions& code = {});
/// The same, except that a script stays the text that it is, and that the subject may take the place of its own file.
/// A notebook stays one under a name that ends in .ipynb. Changed modules are written to their own files.
void saveEdited(const Subject& subject, const std::string& file, const PlanOptions& options = {});

/// The files of the modules that saving `script` would write, and that another program has changed since `saved` was
/// read or saved.
std::vector<std::string> modulesChangedOnDisk(const Script& script, const Script& saved);
/// For undo and redo: `other`, with the first text of each module that only `current` has changed. Its file may have
/// been saved since.
Script revertedTo(Script other, const Script& current);

} // namespace shapescope
