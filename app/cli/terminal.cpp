#include "app/cli/terminal.h"

#include <unistd.h>

#include <cstdlib>

namespace shapescope::cli {
namespace {

constexpr const char* wipeLine = "\r\x1b[K";

} // namespace

TextStyle styleFor(std::FILE* stream) {
    return {.isColoured = isatty(fileno(stream)) == 1 && !secure_getenv("NO_COLOR")};
}

ProgressLine::ProgressLine() : m_isTerminal(isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
    if (m_isTerminal)
        std::fputs(wipeLine, stderr);
}

bool ProgressLine::isDue() const {
    return m_isTerminal && std::chrono::steady_clock::now() - m_shown > std::chrono::milliseconds(200);
}

void ProgressLine::show(std::string_view text) {
    m_shown = std::chrono::steady_clock::now();
    fmt::print(stderr, "{}{}", wipeLine, text);
}

} // namespace shapescope::cli
