#pragma once

#include "core/inspect/open_file.h"

namespace shapescope {

/// The answer to a question that a file gives: its arrays, or its name where the stage reads a file by that name.
/// Throws Error, with the reason, if the file is neither.
std::string answerFromFile(const OpenFile& file, const Question& question, const std::string& path,
                           const Cancel& cancel = {});

} // namespace shapescope
