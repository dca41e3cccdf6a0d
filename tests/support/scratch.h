#pragma once

#include <QTemporaryDir>

#include <string>
#include <string_view>

namespace shapescope::testing {

/// A folder for one test's files, removed afterwards.
class Scratch {
public:
    std::string folder() const;
    std::string path(std::string_view name) const;
    /// Writes the file, with any folders above it, and returns its path.
    std::string write(std::string_view name, std::string_view bytes) const;

private:
    QTemporaryDir m_folder;
};

} // namespace shapescope::testing
