#pragma once

#include "core/pipeline/plan.h"

#include <filesystem>

namespace shapescope {

/// Keeps an output from replacing what it is made of, by whatever path or link the two are named. Every `require`
/// throws code::WriteFailed.
class OutputGuard {
public:
    explicit OutputGuard(const std::string& output);

    /// There is an earlier file or folder under the output's name. Without one nothing can be lost.
    bool replacesSomething() const { return m_exists; }
    /// `path` is the output, or lies in it.
    bool isReplacing(const std::string& path) const;
    Error refusal(const std::string& input) const;

    /// The file that the subject was read from, and the script or data that it was made of.
    void requireApartFromFileOf(const Subject& subject) const;
    /// All that was read while tracing, and the files that the sources name.
    void requireApartFromInputsOf(const Plan& plan) const;

private:
    void requireApart(const std::string& input) const;
    /// A data file that is already in a folder of data counts as a part of it.
    void requireOutside(const std::string& folder) const;

    std::string m_output;
    std::filesystem::path m_target;
    bool m_exists = false;
    bool m_isFolder = false;
};

} // namespace shapescope
