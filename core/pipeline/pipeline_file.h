#pragma once

#include "core/base/pipeline.h"

namespace shapescope {

/// The version of the file format that this release writes.
inline constexpr int pipelineFormat = 1;

/// That parameter of that stage is Python text, which the file holds as a plain string.
bool holdsFunction(std::string_view op, std::string_view parameter);

/// `file` names it in messages, and its folder is the default base. Throws Fault, with the place.
Pipeline parsePipeline(const std::string& text, const std::string& file);
/// The text to save as `file`, with `base` relative to that file's folder.
std::string pipelineText(const Pipeline& pipeline, const std::string& file);
/// Replaces the file in one step, or throws Error and leaves it as it was.
void savePipeline(const Pipeline& pipeline, const std::string& file);

} // namespace shapescope
