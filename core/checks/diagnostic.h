#pragma once

#include "core/base/diagnostic_parts.h"
#include "core/pipeline/plan.h"

namespace shapescope::checks {

/// What the person should change.
struct Cause {
    Place place;
    /// "label was [] until stage 3, Batch, made it [?]"
    std::string message;
    /// For the card: "adds the leading axis".
    std::string brief;
    /// The call that is blamed, if it is one.
    StepPtr step;

    const std::string& shortText() const { return brief.empty() ? message : brief; }
};

class Rewrite;

/// A repair that has not been checked yet.
struct Proposal {
    std::string title;
    std::function<void(Rewrite&)> edit;
    /// What it drops or makes up, as a sentence without a full stop; empty if nothing.
    std::string cost;
    /// It takes a call out. That must be all that is needed: otherwise the call had a job to do.
    bool removes = false;
};

struct Diagnostic {
    Severity severity = Severity::Error;
    Code code;
    /// One sentence, without a full stop.
    std::string message;
    /// For the card: "Needs one true or false; gets bool [?]".
    std::string brief;
    std::string help;
    /// Where it surfaces.
    Place place;
    std::optional<Cause> cause;
    std::vector<NamedOperand> operands;
    /// The elements that failed or clashed, with their records. They have the type of the input of `place.stage`.
    std::vector<Witness> witnesses;
    /// After a full scan: the records of the first 1,000 failures like this one, and how many there were.
    std::vector<RecordPlace> badRecords;
    Index badCount = 0;
    /// Of a batch that cannot be stacked: how many records have each shape, commonest first.
    std::vector<std::pair<Shape, Index>> shapeCounts;
    /// Best first.
    std::vector<Fix> fixes;
    /// It has not happened yet: it will if a run gets that far.
    bool foreseen = false;
    /// For `findFixes`: the fault behind an error, and what the check behind a warning has in mind.
    FaultPtr fault;
    std::vector<Proposal> proposals;

    const std::string& shortText() const { return brief.empty() ? message : brief; }
    bool hasRecords() const { return !witnesses.empty() || !badRecords.empty() || !shapeCounts.empty(); }
};

} // namespace shapescope::checks
