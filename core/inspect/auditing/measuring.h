#pragma once

#include "core/inspect/auditing/reading.h"

namespace shapescope::auditing {

/// Some elements in a row, and what one thread makes of their examples.
struct Portion {
    std::vector<Element> elements;

    std::vector<Item> items;
    /// For each item: its class, if its label is one.
    std::vector<std::optional<std::string>> classes;
    /// They count the items of this portion.
    std::vector<ImageItem> images;
    std::vector<ComponentTally> components;
    /// Files that only the audit decodes, and that it cannot.
    std::vector<std::pair<RecordPlace, std::string>> undecodable;

    /// Reads nothing of `reading` that a pass changes.
    void measure(const Reading& reading, const Run& run, bool printsFiles);
};

/// Of any format that Shapescope reads, with 1, 3 or 4 channels. Throws Error.
Tensor decodedPicture(std::string_view bytes);

} // namespace shapescope::auditing
