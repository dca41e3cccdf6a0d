#pragma once

#include "core/inspect/report_text.h"

#include <chrono>
#include <cstdio>

namespace shapescope::cli {

/// Colour only on a terminal, and not if NO_COLOR is set.
TextStyle styleFor(std::FILE* stream);

/// One line on standard error that is rewritten as work goes on, and wiped at the end. Only on a terminal.
class ProgressLine {
public:
    ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    /// It is time to call `show` again.
    bool isDue() const;
    void show(std::string_view text);

private:
    bool m_isTerminal;
    std::chrono::steady_clock::time_point m_shown = std::chrono::steady_clock::now();
};

} // namespace shapescope::cli
