#pragma once

#include <QString>

#include <exception>
#include <string_view>

// The texts of the core as Qt's.

namespace shapescope::ui {

inline QString qs(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}
/// The message, with the place and the help where it has them.
QString describe(const std::exception& exception);

} // namespace shapescope::ui
