#include "core/formats/table/formula_guard.h"

namespace shapescope {

bool needsFormulaGuard(std::string_view text) {
    constexpr std::size_t npos = std::string_view::npos;
    const std::size_t start = text.find_first_not_of('\'');
    return start != npos && std::string_view("=+-@\t\r").find(text[start]) != npos &&
           text.find_first_not_of("+-.0123456789eE", start) != npos;
}

std::string csvTextCell(std::string_view text) {
    std::string cell = needsFormulaGuard(text) ? "\"'" : "\"";
    for (const char c : text)
        cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

std::string_view withoutFormulaGuard(std::string_view cell) {
    return cell.starts_with('\'') && needsFormulaGuard(cell) ? cell.substr(1) : cell;
}

} // namespace shapescope
