#pragma once

#include "core/base/subject.h"

namespace shapescope {

/// What a file is to hold.
struct FileContents {
    std::string file;
    std::string bytes;
    /// What it holds now; nothing if it is not there.
    std::optional<std::string> earlier;
};

/// For the script under that name, and then for its changed modules. Throws Error if it cannot be saved so.
std::vector<FileContents> filesOf(const Script& script, const std::string& file);
/// Writes those that differ, and keeps their permissions, owners and links. Throws Error; if one is read-only, then
/// before any is written.
void writeScriptFiles(const std::vector<FileContents>& files);

} // namespace shapescope
