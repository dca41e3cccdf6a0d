#pragma once

#include "core/inspect/inspect.h"
#include "ui/document/document.h"

// Detail that no run keeps. Randomness depends on the seed alone, so running again gives the same elements.

namespace shapescope::ui {

/// Of the numbers in one tensor. The range and the sum leave out what is not finite.
struct Statistics {
    Index finiteCount = 0;
    Index nanCount = 0;
    Index infinityCount = 0;
    double least = 0;
    double most = 0;
    double sum = 0;
};

/// The element under the cursor.
struct Current {
    enum class State { Found, Failed, PastTheEnd };

    PlanPtr plan;
    int stage = 0;
    Cursor cursor;
    State state = State::PastTheEnd;
    /// Where it stopped: the one that was asked for, the one that failed, or the number of elements that there are.
    Index index = 0;
    Element element;
    /// For each component.
    std::vector<Statistics> statistics;
    /// Of the example under the cursor.
    std::optional<RecordPlace> record;
};

/// Stops at the first failure.
Current fetchElement(const PlanPtr& plan, int stage, Cursor cursor, const Cancel& cancel);

/// What one stage did with a record.
struct Visit {
    enum class Fate { Passed, Failed, Dropped, NotYet };

    int stage = 0;
    Fate fate = Fate::Passed;
    Cursor cursor;
    /// The element that holds it, or its failure.
    Element element;
};

/// From the record's source to the last stage that can run, or to the stage that it does not leave.
std::vector<Visit> followRecord(const Plan& plan, const RecordPlace& record, int viaStage, const Cancel& cancel);

} // namespace shapescope::ui
