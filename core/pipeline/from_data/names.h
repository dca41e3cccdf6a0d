#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the names of files, folders, arrays and columns say about them.

namespace shapescope::proposals {

/// In the order in which they are preferred.
enum class Split { Train, Test, Validation, Dev, Eval, None };

struct SplitName {
    Split split = Split::None;
    /// The other words that tell it from its neighbours, in lower case: "seg" for "seg_train_set".
    std::vector<std::string> rest;
};

/// Goes by whole words, so `gut_strain` names no split.
SplitName splitNameOf(std::string_view name);
Split splitOf(std::string_view name);

/// The words and numbers in a name, in lower case: "x", "train", "2" for "xTrain_2".
std::vector<std::string> wordsOf(std::string_view name);

/// People call a label so. The lower the rank, the surer it is that they mean one.
std::optional<int> labelRank(std::string_view name);

} // namespace shapescope::proposals
