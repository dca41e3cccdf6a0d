#pragma once

#include "core/checks/codes.h"

#include <vector>

namespace shapescope::checks {

/// An Explanation as it is written down.
struct Entry {
    Code code;
    std::string_view title;
    /// Pieces of TensorFlow's messages, separated by `|`. In each, `*` stands for any text.
    std::string_view phrases;
    std::string_view text;
    /// Both examples at once, without their imports: a line that starts with `-` is only in the failing one, and a
    /// line that starts with `+` only in the corrected one.
    std::string_view example;
};

std::vector<Entry> pythonEntries();
std::vector<Entry> tensorEntries();
std::vector<Entry> stageEntries();
std::vector<Entry> dataEntries();
std::vector<Entry> orderEntries();
std::vector<Entry> valueEntries();
std::vector<Entry> lossEntries();
std::vector<Entry> modelEntries();
std::vector<Entry> evaluationEntries();
std::vector<Entry> ownEntries();

} // namespace shapescope::checks
