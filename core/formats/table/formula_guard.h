#pragma once

#include <string>
#include <string_view>

// A spreadsheet runs a cell that starts with =, +, - or @, unless an apostrophe stands in front.

namespace shapescope {

/// The text is written with an apostrophe in front. Apostrophes that it already starts with are looked past, so that
/// no two texts are written alike.
bool needsFormulaGuard(std::string_view text);
/// In quotes, and guarded if it needs that.
std::string csvTextCell(std::string_view text);
/// The text that was written as `cell`.
std::string_view withoutFormulaGuard(std::string_view cell);

} // namespace shapescope
