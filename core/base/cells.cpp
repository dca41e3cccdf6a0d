#include "core/base/cells.h"

#include "core/base/files.h"
#include "core/base/text.h"

#include <charconv>
#include <filesystem>

namespace shapescope {

int cellHeadedBy(std::string_view line) {
    constexpr std::string_view words = "# Cell ";
    if (!line.starts_with(words))
        return 0;
    int number = 0;
    const auto [end, problem] = std::from_chars(line.data() + words.size(), line.data() + line.size(), number);
    return problem == std::errc() && end == line.data() + line.size() && number > 0 ? number : 0;
}

std::vector<CellLine> cellLines(std::string_view code) {
    std::vector<CellLine> places;
    CellLine place{.cell = 1};
    for (const std::string_view line : split(code, '\n')) {
        if (const int cell = cellHeadedBy(line))
            place = {cell, 0};
        else if (trimmed(line) != timedFunctionHead && trimmed(line) != timedFunctionUse)
            ++place.line;
        places.push_back(place);
    }
    return places;
}

std::optional<CellLine> cellLineOf(const Source& source, int line) {
    if (source.place().kind != SourcePlace::Kind::Script || extensionOf(source.place().file) != ".ipynb")
        return std::nullopt;
    const std::vector<CellLine> places = cellLines(source.text());
    return line >= 1 && line <= std::ssize(places) ? std::optional(places[line - 1]) : std::nullopt;
}

std::optional<CellLine> cellLineOf(const Span& span) {
    return span ? cellLineOf(*span.source, span.line()) : std::nullopt;
}

std::string placeWords(const Span& span) {
    return span ? placeWords(*span.source, span.line()) : "";
}

std::string openingPlaceWords(const Span& span) {
    std::string words = placeWords(span);
    if (span && span.source->place().kind != SourcePlace::Kind::ImportedModule)
        words[0] = static_cast<char>(std::toupper(words[0]));
    return words;
}

std::string placeWords(const Source& source, int line) {
    if (const std::optional<CellLine> place = cellLineOf(source, line))
        return fmt::format("cell {}, line {}", place->cell, place->line);
    if (source.place().kind != SourcePlace::Kind::ImportedModule)
        return fmt::format("line {}", line);
    return fmt::format("{}, line {}", std::filesystem::path(source.place().file).filename().string(), line);
}

} // namespace shapescope
