#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/report_text.h"

#include <filesystem>

namespace shapescope {
namespace {

/// A workflow command is one line, and its properties end at a comma or a colon.
std::string commandEscaped(std::string_view text, std::string_view special = "%\r\n") {
    std::string escaped;
    for (const char c : text)
        escaped += special.find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("%{:02X}", c);
    return escaped;
}

std::string annotationAt(std::string_view level, const Place& place, std::string file, std::string_view title,
                         std::string_view message) {
    constexpr std::string_view inProperty = "%\r\n:,";
    if (place.span && !place.span.source->place().file.empty())
        file = place.span.source->place().file;
    const int line = place.span && place.span.line() > 0 ? place.span.line() : place.line;
    // The lines of a notebook's code are not those of its file.
    const bool hasLine = line > 0 && extensionOf(file) != ".ipynb";
    const std::string path = std::filesystem::absolute(file).lexically_proximate(std::filesystem::current_path());
    return fmt::format("::{} file={},{}title={}::{}\n", level, commandEscaped(path, inProperty),
                       hasLine ? fmt::format("line={},", line) : "", commandEscaped(title, inProperty),
                       commandEscaped(trimmed(message)));
}

} // namespace

std::string gitHubAnnotations(const Report& report, const std::string& file) {
    std::string text;
    for (const Diagnostic& diagnostic : report.diagnostics) {
        const Severity severity = diagnostic.severity;
        const std::string_view level = severity <= Severity::Warning ? nameOf(severity) : "notice";
        text += annotationAt(level, diagnostic.place, file, diagnostic.code.name, diagnosticText(diagnostic, file));
        if (diagnostic.cause && diagnostic.cause->place.line != diagnostic.place.line)
            text += annotationAt("notice", diagnostic.cause->place, file,
                                 fmt::format("The cause of {}", diagnostic.code.name), diagnostic.cause->message);
    }
    if (!report.coverage.isComplete())
        text += annotationAt("notice", {}, file, "Not everything was checked", report.coverage.text());
    return text;
}

} // namespace shapescope
