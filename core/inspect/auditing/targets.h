#pragma once

#include "core/inspect/audit.h"

// Which datasets of a file are audited, and how each is to be read.

namespace shapescope::auditing {

struct Target {
    std::string name;
    SplitRole role = SplitRole::None;
    /// The open file, or its copy for another split of a folder.
    OpenFile file;
    int stage = 0;
    /// Records are compared only with those of the same pool: the data of one model, say.
    int pool = 0;
    /// It shares a shuffle with the training data, which has dealt once by the time that this is read.
    bool isDealtAgain = false;
    /// Only its being evaluated says that it is held out, and a model is evaluated on its training data too.
    bool mayBeTraining = false;
    /// The stage that was to be read, which may have a fault.
    int wanted = 0;

    const Report& report() const { return file.outline(); }
    const DatasetSpec& type() const { return *report().typeOf(stage); }
};

/// Each can run. What cannot goes into the audit's gaps.
std::vector<Target> targetsOf(const OpenFile& file, const AuditOptions& options, Audit& audit);

/// What the stages up to one of them do with records.
struct Course {
    std::vector<int> sources;
    /// The repeats to end after one pass.
    std::vector<int> singlePasses;
    /// Even so it never ends.
    bool isEndless = false;
    /// The last stage that may make several examples of one record; 0 if none does.
    int lastDivision = 0;
    /// OpenFile::element numbers the elements as a pass does: at all, and even behind a failure.
    bool isReplayed = true;
    bool isReplayedPastFailures = true;
    /// A record may come more than once.
    bool repeatsRecords = false;
    /// Taking an example out of a batch would part it from what a zip pairs it with.
    bool zipsBatches = false;
    bool readsFiles = false;
    /// The pass to read is the second.
    bool isDealtAgain = false;
    /// A stage that may drop a last short batch, which has other records in another epoch; 0 if none does.
    int droppingBatch = 0;
    /// The first stage that changes the examples at random; 0 if none does.
    int firstDraw = 0;

    static Course of(const Report& report, int stage);
    /// A record from there becomes one example at most, and no other has its place.
    bool keepsWhole(const RecordPlace& source) const {
        return source.stage > lastDivision || (source.stage == lastDivision && !source.file.empty());
    }
};

/// It marks the stages of a filter that does not hold for the other splits of a folder.
inline constexpr std::string_view ownFilterNote = "Leaves out the records of this data that the audit listed";

/// The stage whose elements are all the examples that `stage` may give: itself, or what enters a final dropping batch.
int beforeDropping(const Report& report, int stage);
/// A split's role, or else that of the folder that a record's file lies in, as with `cat/train` and `cat/test`.
std::pair<SplitRole, std::string> roleOf(const AuditedSplit& split, const RecordPlace& record);
/// It is that stage, or reads it.
bool stemsFrom(const Report& report, int stage, int earlier);
/// Both read one stage whose elements come in another order on each pass.
bool shareAReshuffle(const Report& report, int first, int second);
/// "stage 3, Batch"
std::string stageWords(const Report& report, int stage);

} // namespace shapescope::auditing
