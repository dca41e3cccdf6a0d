#pragma once

#include "core/base/live_run.h"
#include "core/inspect/audit_report.h"
#include "core/inspect/open_file.h"
#include "core/inspect/report_text.h"

// Reading all of a file's data for what would spoil a training run. Nothing here changes the data.

namespace shapescope {

struct AuditProgress {
    /// "Reading train", "Looking for copies"
    std::string activity;
    /// In elements; `total` is negative if it is not known.
    Index done = 0;
    Index total = -1;
};

struct AuditOptions {
    /// 0 for the end of each dataset. Else the datasets that pass through this stage are audited as they leave it.
    int stage = 0;
    /// The most examples to read of each split.
    std::optional<Index> limit;
    /// Fetches the picture or the values of the first records of each finding, which may take another pass.
    bool showsRecords = false;
    /// 0 for as many as there are cores. The results do not depend on it.
    int threads = 0;
    /// Called often, on the thread that asked for the audit.
    std::function<void(const AuditProgress&)> progress;
    Cancel cancel;
};

/// The live run that an audit needs: every record of every loader, and its image as it was before any augmentation.
inline LiveRequest auditRequest() {
    return {.mode = LiveRequest::Mode::Export, .loader = -2};
}

/// Throws Cancelled, and Error if there is no such stage. What cannot be read or followed is among the `gaps`.
Audit auditOf(const OpenFile& file, const AuditOptions& options = {});

std::string auditText(const Audit& audit, TextStyle style = {});
/// The report's JSON, with the audit's fields added.
std::string auditJson(const Audit& audit, const Report& report);
/// Writes the findings' records to a .csv, or all of it to one .html page. Throws Error, and never replaces an input.
void saveAudit(const Audit& audit, const std::string& path);
/// Throws what `saveAudit` would, as far as that is known before reading the data.
void requireAuditOutput(const OpenFile& file, const std::string& path);

// Edits of the file that was audited. Each throws Error, with the reason, if it cannot be made.

/// The audit has numbers that `withNormalising` would use.
bool canNormalise(const Audit& audit);
/// Ends each dataset with a map that brings the training data's features to a mean of 0 and a deviation of 1.
OpenFile withNormalising(const OpenFile& file, const Audit& audit);
/// The positions in Audit::records that a filter for this finding leaves out. One of several copies stays, and of a
/// leak the records that are held out.
std::vector<std::size_t> recordsToLeaveOut(const Audit& audit, const AuditFinding& finding);
/// With a filter that leaves those out, before any stage reads them.
OpenFile withoutRecords(const OpenFile& file, const Audit& audit, const std::vector<std::size_t>& records);

} // namespace shapescope
