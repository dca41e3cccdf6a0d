#pragma once

#include "core/inspect/changes.h"

#include <QString>

namespace shapescope::ui {

/// Rich text: each line with its number and its sign, and within a changed line the words that differ marked. A file
/// is named unless it is `usualFile`, and so is a cell. Lines beyond `mostLines` are counted.
QString diffHtml(const std::vector<FileChanges>& changes, const std::string& usualFile, int mostLines);
/// What a fix does to a script, without the lines around it. Empty for a pipeline, which is not shown as text.
QString fixDiffHtml(const Subject& before, const Subject& after);

} // namespace shapescope::ui
