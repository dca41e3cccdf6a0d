#pragma once

#include "core/inspect/report_text.h"
#include "core/tensor/composite.h"

#include <fmt/color.h>

#include <algorithm>

// What the texts of reports and of diagnostics share.

namespace shapescope::terminal {

inline std::string painted(std::string_view text, fmt::text_style look, TextStyle style) {
    return style.isColoured ? fmt::format(look, "{}", text) : std::string(text);
}

/// A file's text must not steer the terminal.
inline std::string printable(std::string_view text) {
    std::string safe(text);
    std::ranges::replace_if(
        safe, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
    return safe;
}

inline std::string valueText(const Tensor& tensor) {
    const Tensor& stored = storedValues(tensor);
    if (stored.dtype() == DType::Variant)
        return "a dataset";
    return fmt::format("{} {} {}", nameOf(stored.dtype()), outerShape(tensor).text(), valuesText(stored));
}

} // namespace shapescope::terminal
