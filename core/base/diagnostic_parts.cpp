#include "core/base/diagnostic_parts.h"

namespace shapescope {

std::string_view nameOf(Severity severity) {
    constexpr std::string_view names[] = {"error", "warning", "note", "unsupported"};
    return names[static_cast<int>(severity)];
}

} // namespace shapescope
