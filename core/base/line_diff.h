#pragma once

#include <string_view>
#include <vector>

namespace shapescope {

using Lines = std::vector<std::string_view>;

/// Each with its line end, if it has one.
Lines linesWithEnds(std::string_view text);

/// The old lines [oldBegin, oldEnd) give way to the new lines [newBegin, newEnd).
struct LineChange {
    std::size_t oldBegin = 0;
    std::size_t oldEnd = 0;
    std::size_t newBegin = 0;
    std::size_t newEnd = 0;
};

/// In order, with kept lines between them. They are the fewest, unless thousands of lines differ.
std::vector<LineChange> lineChanges(const Lines& before, const Lines& after);

/// Where a new line comes from.
struct LineOrigin {
    /// The old line that it is, or whose place it takes; -1 for none.
    int line = -1;
    bool isKept = false;
};
/// One for each of `after`.
std::vector<LineOrigin> lineOrigins(const Lines& before, const Lines& after);

/// "\n" or "\r\n": that of the line that holds the offset, or else of the one before it.
std::string_view lineEndAt(std::string_view text, std::size_t offset);
/// The blanks that start a line.
std::string_view indentationOf(std::string_view line);

} // namespace shapescope
