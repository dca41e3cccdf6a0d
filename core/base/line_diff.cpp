#include "core/base/line_diff.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Time and memory grow with the square of this.
constexpr int mostLineEdits = 2'000;

/// Myers's search. Row d holds, for the diagonals -d, -d + 2, ... d, how far into `before` d edits get.
/// Empty if it takes too many.
std::vector<std::vector<int>> furthestReaches(const Lines& before, const Lines& after) {
    const int width = static_cast<int>(before.size()), height = static_cast<int>(after.size());
    std::vector<std::vector<int>> rows;
    for (int edits = 0; edits <= mostLineEdits; ++edits) {
        std::vector<int>& row = rows.emplace_back();
        for (int i = 0; i <= edits; ++i) {
            int x =
                edits == 0 ? 0 : std::max(i < edits ? rows[edits - 1][i] : 0, i > 0 ? rows[edits - 1][i - 1] + 1 : 0);
            int y = x - (2 * i - edits);
            for (; x < width && y < height && before[x] == after[y]; ++x)
                ++y;
            row.push_back(x);
            if (x == width && y == height)
                return rows;
        }
    }
    return {};
}

} // namespace

Lines linesWithEnds(std::string_view text) {
    Lines lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

std::vector<LineChange> lineChanges(const Lines& before, const Lines& after) {
    const std::vector<std::vector<int>> rows = furthestReaches(before, after);
    if (rows.empty()) {
        const std::size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
        return {{same, before.size(), same, after.size()}};
    }
    std::vector<LineChange> changes;
    std::size_t i = rows.back().size() - 1;
    for (std::size_t edits = rows.size() - 1; edits > 0; --edits) {
        const std::vector<int>& earlier = rows[edits - 1];
        const bool removes = i == edits || (i > 0 && earlier[i - 1] >= earlier[i]);
        i -= removes;
        const std::size_t x = earlier[i], y = x + (edits - 1) - 2 * i;
        const LineChange change{x, x + removes, y, y + !removes};
        if (changes.empty() || changes.back().oldBegin != change.oldEnd)
            changes.push_back(change);
        changes.back().oldBegin = x;
        changes.back().newBegin = y;
    }
    std::ranges::reverse(changes);
    return changes;
}

std::vector<LineOrigin> lineOrigins(const Lines& before, const Lines& after) {
    std::vector<LineChange> changes = lineChanges(before, after);
    changes.push_back({before.size(), before.size(), after.size(), after.size()});
    std::vector<LineOrigin> origins;
    for (const LineChange& change : changes) {
        while (origins.size() < change.newBegin)
            origins.push_back({static_cast<int>(change.oldBegin - (change.newBegin - origins.size())), true});
        for (std::size_t old = change.oldBegin; origins.size() < change.newEnd; ++old)
            origins.push_back({old < change.oldEnd ? static_cast<int>(old) : -1});
    }
    return origins;
}

std::string_view lineEndAt(std::string_view text, std::size_t offset) {
    const std::size_t next = text.find('\n', offset);
    const std::size_t end = next == std::string_view::npos ? text.rfind('\n') : next;
    return end != std::string_view::npos && end > 0 && text[end - 1] == '\r' ? "\r\n" : "\n";
}

std::string_view indentationOf(std::string_view line) {
    return line.substr(0, line.find_first_not_of(" \t"));
}

} // namespace shapescope
