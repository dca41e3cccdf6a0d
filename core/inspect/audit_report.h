#pragma once

#include "core/inspect/display_image.h"
#include "core/inspect/examples.h"

// What an audit finds, as plain data.

namespace shapescope {

/// Of the finite numbers in one channel or column.
struct ColumnStatistics {
    Index count = 0;
    Index nanCount = 0;
    Index infinityCount = 0;
    double mean = 0;
    /// Of the whole population, as NumPy's `std`.
    double deviation = 0;
    double least = 0;
    double most = 0;
    /// Bin i counts from `binStart + i * binWidth` to just below the next.
    double binStart = 0;
    double binWidth = 1;
    std::vector<Index> bins;
};

/// How many examples have each value.
using Shares = std::vector<std::pair<std::string, Index>>;

struct ComponentStatistics {
    /// Tuple positions and dict keys joined by "/".
    std::string path;
    /// Never empty.
    std::string name;
    DType dtype = DType::Float32;
    bool isImage = false;
    bool isLabel = false;
    /// The axis of the columns, from the end: -1, or -3 for channels that come first. 0 if all values are one column.
    int axis = 0;
    /// Empty unless it holds numbers or bools.
    std::vector<ColumnStatistics> columns;
    /// Of one example, with a ? for each size that varies: "[?, ?, 3]".
    std::string shape;
    /// Of single texts, commonest first. Empty if there are more than 200 different ones.
    Shares texts;

    /// "image, channel 2", "age"
    std::string columnName(std::size_t column) const;
};

enum class SplitRole { None, Training, Validation, Test };

struct AuditedSplit {
    /// That of its folder, file or variable.
    std::string name;
    SplitRole role = SplitRole::None;
    /// The stage that its examples left.
    int stage = 0;
    /// False for the other splits of a folder, which are read by a copy of the pipeline.
    bool isInFile = true;
    /// The examples that were read.
    Index count = 0;
    std::vector<ComponentStatistics> components;
    /// In the order of the labels.
    Shares classes;
    /// Of the images, commonest first: "640 × 480" and "JPEG RGB". Those of their files, where each has one.
    Shares sizes;
    Shares modes;

    /// Those of them that it has, and its columns of few different texts, each with a title.
    std::vector<std::pair<std::string, const Shares*>> shares() const;
};

struct AuditRecord {
    /// A position in Audit::splits.
    int split = 0;
    /// A file is given as seen from the working folder.
    RecordPlace place;
    /// Where OpenFile::element finds it at the split's stage, if it does.
    std::optional<ExampleIndex> example;
    /// Its class or target; empty if it has none.
    std::string label;
    /// With AuditOptions::showsRecords: its image, or else its first values.
    DisplayImage picture;
    std::string values;

    /// "pets/train/cat/1.png", "line 7 of table.csv"
    std::string text() const;
};

struct ListedRecord {
    /// A position in Audit::records.
    std::size_t record = 0;
    /// Why it is listed: "mirrored", "The PNG cannot be decoded: it is cut short". May be empty.
    std::string note;
};

/// Copies of one another, or one record.
struct RecordGroup {
    std::vector<ListedRecord> members;
    bool isExact = false;
};

struct AuditFinding {
    /// The gravest first.
    enum class Kind {
        Unreadable,
        Leak,
        Conflict,
        NonFinite,
        Copies,
        Blank,
        Dark,
        Blurred,
        OddSize,
        OddMode,
        RareClass
    };

    Kind kind = Kind::Unreadable;
    /// "5 records of val are also in train"
    std::string title;
    /// Why it matters; one or two sentences.
    std::string advice;
    std::vector<RecordGroup> groups;

    bool failsStrict() const { return kind == Kind::Unreadable || kind == Kind::Leak; }
};
/// "unreadable", "leak", "label-conflict" and so on.
std::string_view nameOf(AuditFinding::Kind kind);

/// Training data beside some that is held out.
struct SplitComparison {
    struct Row {
        /// "range of image"
        std::string aspect;
        std::string training;
        std::string heldOut;
        /// By more than chance explains.
        bool differs = false;
    };

    /// Positions in Audit::splits.
    int training = 0;
    int heldOut = 0;
    std::vector<Row> rows;
};

struct AuditTrail;

struct Audit {
    /// That of the OpenFile.
    std::uint64_t revision = 0;
    /// The script, the pipeline or the data that was opened.
    std::string name;
    std::vector<AuditedSplit> splits;
    /// Those that a finding lists.
    std::vector<AuditRecord> records;
    std::vector<AuditFinding> findings;
    /// Every group of copies, within splits and across them.
    std::vector<RecordGroup> copies;
    std::vector<SplitComparison> comparisons;
    /// What was not read or not followed, and other things to know. Each is a sentence without a full stop.
    std::vector<std::string> gaps;
    std::vector<std::string> remarks;
    /// A pipeline has an error, or gave no example at all.
    bool hasFailed = false;
    /// Opaque: what saving and the edits go on from.
    std::shared_ptr<const AuditTrail> trail;

    bool passesStrict() const;
    /// Its outcome in one sentence, without a full stop. It is an all-clear only if everything was read.
    std::string verdict() const;
    /// Null if there is none of that kind.
    const AuditFinding* finding(AuditFinding::Kind kind) const;
};

/// With about four significant digits, for people.
std::string figureText(double value);

} // namespace shapescope
