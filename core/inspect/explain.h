#pragma once

#include "core/base/codes.h"

#include <string>
#include <vector>

namespace shapescope {

struct Explanation {
    Code code;
    std::string title;
    /// Paragraphs of plain text, with code between backticks.
    std::string text;
    /// A script that gets this diagnostic, and its twin that does not.
    std::string failing;
    std::string corrected;
};

/// One for each code.
const std::vector<Explanation>& explanations();
/// Those in PyTorch's words, whose examples need a live run.
const std::vector<Explanation>& torchExplanations();
/// For a code, or for an error message of TensorFlow's, Keras's or PyTorch's. Best first; empty if nothing fits.
std::vector<const Explanation*> findExplanations(std::string_view query);

} // namespace shapescope
