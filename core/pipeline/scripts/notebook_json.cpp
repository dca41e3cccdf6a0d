#include "core/pipeline/scripts/notebook_json.h"

#include "core/base/error.h"
#include "core/base/line_diff.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

/// The value that the text starts with.
std::string_view firstJsonValue(std::string_view text) {
    if (text.find_first_of("\"[{") != 0)
        return text.substr(0, text.find_first_of(",]} \t\r\n"));
    std::size_t at = 0;
    int depth = 0;
    do {
        const char c = text[at++];
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        while (c == '"' && text[at++] != '"')
            at += text[at - 1] == '\\';
    } while (depth > 0);
    return text.substr(0, at);
}

/// The items of a list, or the keys and values of an object by turns.
std::vector<std::string_view> jsonParts(std::string_view value, char opener) {
    std::vector<std::string_view> parts;
    if (!value.starts_with(opener))
        return parts;
    for (std::size_t at = 1; (at = value.find_first_not_of(",: \t\r\n", at)) + 1 < value.size();
         at += parts.back().size())
        parts.push_back(firstJsonValue(value.substr(at)));
    return parts;
}

/// Empty if there is none.
std::string_view jsonMember(const std::vector<std::string_view>& parts, std::string_view key) {
    for (std::size_t i = parts.size(); i >= 2; i -= 2)
        if (parts[i - 2].substr(1, parts[i - 2].size() - 2) == key)
            return parts[i - 1];
    return {};
}

std::string jsonText(std::string_view value) {
    return value.starts_with('"') ? nlohmann::json::parse(value).get<std::string>() : "";
}

} // namespace

std::vector<CodeCell> codeCellsIn(std::string_view json) {
    const std::size_t start = json.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    std::vector<std::string_view> members = jsonParts(firstJsonValue(json.substr(start)), '{');
    // The third version of the format keeps its cells in a worksheet.
    if (const auto sheets = jsonParts(jsonMember(members, "worksheets"), '['); !sheets.empty())
        members = jsonParts(sheets[0], '{');
    const std::string_view list = jsonMember(members, "cells");
    if (!list.starts_with('['))
        throw Error(code::FileCorrupt, "This is no notebook: it has no list of cells");
    std::vector<CodeCell> cells;
    for (const std::string_view item : jsonParts(list, '[')) {
        const std::vector<std::string_view> fields = jsonParts(item, '{');
        if (jsonText(jsonMember(fields, "cell_type")) != "code")
            continue;
        const std::string_view source = jsonMember(fields, "source");
        CodeCell& cell = cells.emplace_back(CodeCell{source.empty() ? jsonMember(fields, "input") : source});
        cell.source = jsonText(cell.written);
        for (const std::string_view piece : jsonParts(cell.written, '['))
            cell.source += jsonText(piece);
    }
    return cells;
}

std::string sourceJson(std::string_view json, const CodeCell& cell, std::string_view source) {
    const bool escapes = std::ranges::none_of(json, [](char c) { return (c & 0x80) != 0; });
    const auto quoted = [&](std::string_view text) {
        return nlohmann::json(text).dump(-1, ' ', escapes, nlohmann::json::error_handler_t::replace);
    };
    const std::string_view list = cell.written;
    if (!list.starts_with('['))
        return quoted(source);
    const std::vector<std::string_view> pieces = jsonParts(list, '[');
    std::map<std::string, std::string_view, std::less<>> known;
    for (const std::string_view piece : pieces)
        known.emplace(jsonText(piece), piece);
    const std::string_view head = pieces.empty() ? "[" : std::string_view(list.begin(), pieces.front().begin());
    const std::string_view tail = pieces.empty() ? "]" : std::string_view(pieces.back().end(), list.end());
    const std::string separator =
        pieces.size() > 1 ? std::string(pieces[0].end(), pieces[1].begin()) : "," + std::string(head.substr(1));
    std::string items;
    for (const std::string_view line : linesWithEnds(source)) {
        const auto found = known.find(line);
        items += (items.empty() ? "" : separator) + (found == known.end() ? quoted(line) : std::string(found->second));
    }
    return items.empty() ? "[]" : std::string(head) + items + std::string(tail);
}

} // namespace shapescope
