#include "core/pipeline/toml_comments.h"

#include <algorithm>

namespace shapescope {
namespace {

std::string codeOfValue(const std::string& value) {
    const TomlDocument document("value = " + value, {});
    return document.codeOf(*document.parsed().get("value"));
}

/// The line of that key, or else the one that now holds the table of which the key was a part; null if there is none.
const TomlLine* lineFor(const std::vector<TomlLine>& lines, const std::vector<std::string>& key) {
    for (std::vector<std::string> outer = key;; outer.pop_back()) {
        if (const auto found = std::ranges::find(lines, outer, &TomlLine::key); found != lines.end())
            return &*found;
        if (outer.size() <= 1)
            return nullptr;
    }
}

void appendLine(std::string& text, TomlLine line, const std::vector<const LineComments*>& comments) {
    if (line.followsBlankLine)
        appendCommentLines(text, {""});
    std::string beside;
    std::vector<std::string> below;
    for (const LineComments* own : comments) {
        if (own->key != line.key) {
            appendCommentLines(text, textsOf({*own}));
            continue;
        }
        appendCommentLines(text, own->above);
        if (!own->inside.empty() && !line.value.empty() && codeOfValue(own->writtenValue) == codeOfValue(line.value))
            line.value = own->writtenValue;
        else
            appendCommentLines(text, own->inside);
        beside += own->beside;
        below.insert(below.end(), own->below.begin(), own->below.end());
    }
    text += line.start + (line.value.empty() ? "" : " = " + line.value) + beside + "\n";
    if (!below.empty())
        below.emplace_back();
    appendCommentLines(text, below);
}

} // namespace

void appendCommentLines(std::string& text, const std::vector<std::string>& lines) {
    for (const std::string& line : lines)
        if (!line.empty() || !(text.empty() || text.ends_with("\n\n")))
            text += line + "\n";
}

void appendLines(std::string& text, const std::vector<TomlLine>& lines, const Comments& comments) {
    std::vector<std::vector<const LineComments*>> byLine(lines.size());
    Comments homeless;
    for (const LineComments& own : comments) {
        if (const TomlLine* line = lineFor(lines, own.key))
            byLine[line - lines.data()].push_back(&own);
        else
            homeless.push_back(own);
    }
    for (std::size_t i = 0; i < lines.size(); ++i) {
        appendLine(text, lines[i], byLine[i]);
        if (i == 0)
            appendCommentLines(text, textsOf(homeless));
    }
}

} // namespace shapescope
