#pragma once

#include "core/inspect/view_summary.h"

namespace shapescope::ui {

/// Which examples the person wants to see, apart from their labels. Bars are held by name, for they move while a
/// preview grows.
struct ExampleFilter {
    std::optional<figure::Flaw> flaw;
    std::optional<Index> maskClass;
    /// By the name of the column. That of the lengths of texts has none.
    std::map<std::string, std::string> bars;

    bool isEmpty() const { return !flaw && !maskClass && bars.empty(); }
    /// Picks that bar, or lets go of it.
    void toggleBar(const std::string& column, const std::string& bar);
    bool hasBar(const std::string& column, const std::string& bar) const;
    /// Lets go of what the preview does not have.
    void fitTo(const Preview& preview);
    /// It must fit the preview.
    bool admits(const Thumbnail& thumbnail, const Preview& preview) const;
};

} // namespace shapescope::ui
