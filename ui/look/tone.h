#pragma once

#include "core/base/diagnostic_parts.h"
#include "ui/look/theme.h"

namespace shapescope::ui {

/// How a remark is drawn. Each has its own icon, so that colour is never the only signal.
struct Tone {
    const char* icon = "note";
    QColor Colours::*colour = &Colours::muted;

    bool operator==(const Tone& other) const { return std::string_view(icon) == other.icon; }
};

inline constexpr Tone causeTone{"cause", &Colours::warning};
inline constexpr Tone fineTone{"fine", &Colours::good};

constexpr Tone toneOf(Severity severity) {
    switch (severity) {
    case Severity::Error: return {"error", &Colours::error};
    case Severity::Warning: return {"warning", &Colours::warning};
    case Severity::Unsupported: return {"unsupported", &Colours::keyword};
    case Severity::Note: break;
    }
    return {};
}

} // namespace shapescope::ui
