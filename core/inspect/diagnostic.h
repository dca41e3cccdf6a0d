#pragma once

#include "core/base/diagnostic_parts.h"
#include "core/inspect/model_report.h"
#include "core/tensor/fault.h"

namespace shapescope {

/// What the person should change.
struct Cause {
    Place place;
    /// "label was [] until stage 3, Batch, made it [?]"
    std::string message;
    /// The same in a few words, for where space is short: "adds the leading axis".
    std::string summary;
    /// If it lies in a model.
    ModelPart part;
};

struct Diagnostic {
    Severity severity = Severity::Error;
    Code code;
    /// One sentence, without a full stop.
    std::string message;
    /// The same in a few words: "Needs one true or false; gets bool [?]".
    std::string summary;
    std::string help;
    /// Where it surfaces.
    Place place;
    /// The layer or loss that it concerns, if any, although it surfaces where the model is fed.
    ModelPart part;
    /// The text to mark in an editor: where a stage refuses what its function returns, that result.
    Span underlined;
    std::optional<Cause> cause;
    /// It has not happened yet: it will if a run gets that far.
    bool foreseen = false;
    /// The name for `download`, if it is about a public dataset that is not on this computer.
    std::string download;
    /// Best first; none until `addFixes`.
    std::vector<Fix> fixes;

    std::vector<NamedOperand> operands;
    /// The elements that failed or clashed, as they entered `place.stage`.
    std::vector<Witness> witnesses;
    /// After a scan: how many failures were like this one, and the records of the first 1,000.
    Index badCount = 0;
    std::vector<RecordPlace> badRecords;
    /// Of a batch that cannot be stacked: how many records have each shape, commonest first.
    std::vector<std::pair<Shape, Index>> shapeCounts;

    bool hasRecords() const { return !witnesses.empty() || !badRecords.empty() || !shapeCounts.empty(); }
};

} // namespace shapescope
