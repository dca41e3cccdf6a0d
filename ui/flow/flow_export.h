#pragma once

#include "ui/flow/card.h"

namespace shapescope::ui {

/// Writes a PNG, SVG or PDF file, by its extension. Throws Error, and leaves an earlier file as it was.
void exportFlow(const std::vector<Card>& cards, const QString& file);

} // namespace shapescope::ui
