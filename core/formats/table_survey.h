#pragma once

#include "core/formats/table.h"

// What the first rows of a table tell about it.

namespace shapescope {

/// The separator, the lines above the table, and whether it has a header and decimal commas.
TableLayout guessTableLayout(const std::string& path);

struct ColumnSurvey {
    std::string name;
    /// The narrowest of int64, float32, float64 and string that holds all its values.
    DType dtype = DType::Int64;
    Index numbers = 0;
    Index texts = 0;
    /// The texts that end as the names of images do.
    Index images = 0;
    std::string firstText;
    Index firstTextLine = 0;

    bool isEmpty() const { return numbers + texts == 0; }
};

struct TableSurvey {
    std::vector<ColumnSurvey> columns;
    Index rows = 0;
    /// These are all the rows.
    bool isWhole = false;
    /// The line of a last row that calls itself a total; 0 if there is none.
    Index totalsLine = 0;
    /// Of the first row that does not fit.
    std::optional<Error> flaw;
};

/// Enough to count the rows of a small table, and little enough to do so after every edit.
inline constexpr Index fieldsSurveyedWhileTracing = 100'000;

/// Stops after about `mostFields`.
TableSurvey surveyTable(const std::string& path, const TableLayout& layout, Index mostFields);

} // namespace shapescope
