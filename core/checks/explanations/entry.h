#pragma once

#include "core/checks/codes.h"

#include <optional>
#include <string>
#include <vector>

namespace shapescope::checks {

/// An Explanation as it is written down.
struct Entry {
    Code code;
    std::string_view title;
    /// Pieces of the framework's messages, separated by `|`. In each, `*` stands for any text.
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
std::vector<Entry> torchDataEntries();
std::vector<Entry> torchModelEntries();

/// Those in PyTorch's words. Most of their codes have one in TensorFlow's too.
const std::vector<Entry>& torchEntries();
/// Nothing for a message that none of those knows.
std::optional<Code> codeOfTorchMessage(std::string_view text);

/// In small letters, with single spaces and without quotes, which differ from one version of a framework to the next.
std::string normalisedMessage(std::string_view text);
/// The length of the longest phrase that such a message holds.
std::size_t fitOf(const Entry& entry, const std::string& message);

} // namespace shapescope::checks
