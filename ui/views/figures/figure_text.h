#pragma once

#include "core/inspect/view_summary.h"

#include <QColor>
#include <QString>

// What is said of examples and of their views.

namespace shapescope::ui {

/// "Images", "Text": the title of the tab that shows them.
QString titleOf(ViewLayout::Kind kind);
/// "image", "window": what one example is called.
const char* nounOf(ViewLayout::Kind kind);
/// "15 camel", or the text of a label that is a string.
QString labelText(Index label, const Preview& preview);
/// "12%", "0.3%", "<0.1%"
QString shareText(Index part, Index whole);

/// To follow a count of examples: "with values that are no class".
QString flawText(figure::Flaw flaw);
/// What to know of one example at a glance: "57 tokens", "7 cut off".
QStringList factsOf(const Figure& figure, const ViewLayout& layout);
/// What is assumed, and what holds for all the examples. Plain text.
QStringList notesOn(const Preview& preview);

/// Unknown words are underlined, and what was cut off is struck out. It ends after about that many bytes.
QString passageHtml(const figure::Passage& passage, std::size_t limit = std::string::npos);
QString cellText(const figure::Cell& cell, const ViewLayout& layout, int column);
/// "age 31 · city Oslo"
QString rowText(const figure::Row& row, const ViewLayout& layout);

} // namespace shapescope::ui
