#pragma once

#include <string>
#include <vector>

namespace shapescope {

/// A part of a file about which a report says nothing.
struct Unchecked {
    enum class Kind { Dataset, Function, Model, PyTorch, Code };

    Kind kind = Kind::Code;
    int line = 0; ///< 0 where there is no file.
    /// "the model", "the call of cv2.normalize"
    std::string what;
    /// "cv2.normalize is not supported"
    std::string reason;
    /// Empty unless it lies in a module that the script imports.
    std::string file;
    /// In a notebook: "cell 3, line 2".
    std::string cellWords;
};
/// "dataset", "function", "model", "pytorch" or "code".
std::string_view nameOf(Unchecked::Kind kind);

/// What an all-clear covers, and what it does not.
struct Coverage {
    /// How many datasets were followed from their sources to their ends.
    int datasets = 0;
    /// How many models were followed with all the data that they get.
    int models = 0;
    /// In the order of their kinds, and then of their lines.
    std::vector<Unchecked> unchecked;
    /// Of a live run: "on 96 of 5,000 records".
    std::string extent;

    bool isComplete() const { return unchecked.empty(); }
    /// "2 datasets checked; the model on line 31 was not". Empty if there is nothing to say.
    std::string text() const;
};

} // namespace shapescope
