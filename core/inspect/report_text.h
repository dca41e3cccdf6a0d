#pragma once

#include "core/inspect/report.h"

namespace shapescope {

struct TextStyle {
    /// With a terminal's escape codes.
    bool isColoured = false;
};

/// The stages with their shapes, any samples, the diagnostics as a compiler would print them, and a summary.
std::string reportText(const Report& report, TextStyle style = {});
/// `file` names the place where the diagnostic has no text to point at.
std::string diagnosticText(const Diagnostic& diagnostic, std::string_view file, TextStyle style = {},
                           const Source* script = nullptr);
/// The diagnostics of that file as workflow commands, which GitHub Actions shows beside the code.
std::string gitHubAnnotations(const Report& report, const std::string& file);

} // namespace shapescope
