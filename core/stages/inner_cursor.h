#pragma once

#include "core/engine/cursor.h"

namespace shapescope {

/// Reads a dataset that a function made for one element.
class InnerCursor {
public:
    /// Elements that come from no record of their own get `lineage`.
    InnerCursor(Run& run, DatasetPtr dataset, Lineage lineage)
        : m_run(run), m_dataset(std::move(dataset)), m_lineage(std::move(lineage)) {}

    /// As Cursor::next.
    bool next(Element& element, std::size_t expected);

private:
    Run& m_run;
    DatasetPtr m_dataset;
    Lineage m_lineage;
    std::optional<Cursor> m_cursor;
};

} // namespace shapescope
