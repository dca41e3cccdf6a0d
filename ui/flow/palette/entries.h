#pragma once

#include "ui/document/inspection.h"

namespace shapescope::ui {

/// A stage that the palette can insert.
struct PaletteEntry {
    /// In the order in which they are listed.
    enum class Section { Fitting, ReadyMade, Source, Other };

    Section section = Section::Other;
    QString title;
    QString help;
    Stage stage;
};

/// Every stage, and the ready-made maps and filters, for the place below the stage `after`. Those that suit the
/// elements there come first.
std::vector<PaletteEntry> paletteEntriesAfter(const Inspection& inspection, int after);
/// Those that have all the words of the query, best first.
std::vector<PaletteEntry> matching(const std::vector<PaletteEntry>& entries, const QString& query);

} // namespace shapescope::ui
