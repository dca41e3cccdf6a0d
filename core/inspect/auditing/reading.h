#pragma once

#include "core/audit/distribution.h"
#include "core/audit/image_print.h"
#include "core/formats/picture.h"
#include "core/inspect/auditing/pass.h"

#include <deque>
#include <set>

// What one pass keeps of a split, from which everything else is worked out.

namespace shapescope::auditing {

/// Which components play which part.
struct Anatomy {
    /// -1 if there is none.
    int image = -1;
    int label = -1;
    ClassNames classNames;
    /// For each: its values tell one example from another.
    std::vector<bool> isCompared;
    /// For each: it is compared as float32, which another split has in its place.
    std::vector<bool> isNarrowed;
    /// For each: zeros at its end are padding.
    std::vector<bool> isPadded;
    /// For each: its last axis has columns.
    std::vector<bool> hasColumns;

    static Anatomy of(const DatasetSpec& type);
    /// Empty unless that value of the image component is one image.
    std::optional<ImageLayout> layoutOf(const Tensor& value) const;

private:
    bool m_holdsWindows = false;
    bool m_isNamedImage = false;
};

struct Item {
    Index record = 0;
    /// Of the values that are compared, and of the label: odd for the name of a class, and else even.
    std::uint64_t digest = 0;
    std::uint64_t labelDigest = 0;
    /// Of its label, if that is a class; else -1.
    int classNumber = -1;
    int source = -1;
    bool ownsRecord = false;
    bool isFinite = true;
};

struct ImageItem {
    /// A position among the items.
    std::size_t item = 0;
    /// Of the audited stage. The print may be of an earlier one.
    Exposure exposure;
    ImagePrint print;
    /// Of its file; 0 if it has none of its own.
    std::uint64_t fileDigest = 0;
    ImageHeader header;
    /// Its file is grey, lossless, and named as a mask: its pixels are classes.
    bool isMask = false;
};

struct FailedRecord {
    /// Empty if the failure names none.
    std::optional<RecordPlace> place;
    std::string message;
};

struct ComponentTally {
    std::vector<Distribution> columns;
    int axis = 0;
    /// With -1 for a size that varies. Empty before the first.
    std::optional<Shape> shape;
    bool ranksVary = false;
    std::map<std::string, Index, std::less<>> texts;
    bool hasManyTexts = false;

    void seeShape(const Shape& seen);
    void seeText(std::string_view text, Index count);
    void merge(const ComponentTally& other);
};

/// The file that a record names, where a source gives paths.
struct NamedFile {
    std::string path;
    /// Nothing else in the record could choose a part of it.
    bool isWhole = true;
};

struct Reading {
    Target target;
    Course course;
    Anatomy anatomy;
    std::vector<Item> items;
    std::deque<ImageItem> images;
    std::vector<ComponentTally> components;
    /// By Item::classNumber. Empty if the labels are no classes.
    std::vector<std::string> classes;
    /// By Item::source.
    std::vector<RecordPlace> sources;
    std::map<PlaceKey, NamedFile> namedFiles;
    std::set<std::string> filesOpened;
    /// The position of each element's first item, as far as OpenFile::element finds them, and then that of the next.
    std::vector<std::size_t> elementStarts;
    std::vector<FailedRecord> failures;
    /// Failures of whole batches, and the examples that were lost with them.
    FaultPtr batchFailure;
    Index lostExamples = 0;
    /// The stage of the first failure; 0 if there was none.
    int failingStage = 0;
    /// Why the pass stopped before the end of the data; else empty.
    std::string interruption;

    RecordPlace placeOf(const Item& item) const;
    /// The file that is that record, or that it names, as the pipeline spells it. Its path is empty if there is none.
    NamedFile fileOf(const RecordPlace& place) const;
    /// The path to open.
    std::string located(const std::string& file) const;
};

/// `printsFiles` takes the prints from the images' own files, where they have some.
Reading readSplit(const Target& target, Anatomy anatomy, bool printsFiles, const AuditOptions& options);
/// Takes the prints and digests from the images as they were before any was changed at random. False if some that
/// are changed so cannot be had.
bool takeEarlierPrints(Reading& reading, const AuditOptions& options);

} // namespace shapescope::auditing
