#pragma once

#include "core/tensor/tensor.h"

#include <memory>
#include <string>
#include <vector>

// The elements of a dataset, and the records that they come from.

namespace shapescope {

struct Fault;
using FaultPtr = std::shared_ptr<const Fault>;

enum class TensorKind { Dense, Ragged, Sparse, Dataset };
/// "dense", "ragged", "sparse" or "dataset".
std::string_view nameOf(TensorKind kind);

/// The name of each number that a label can be.
using ClassNames = std::shared_ptr<const std::vector<std::string>>;

/// How many elements a dataset has.
struct Cardinality {
    static constexpr Index infinite = -1;
    static constexpr Index unknown = -2;

    /// What TensorFlow's `cardinality()` says.
    Index declared = unknown;
    /// What Shapescope knows, from file sizes for example. Never less than `declared` says.
    Index expected = unknown;

    static Cardinality exactly(Index count) { return {count, count}; }
};

/// One record of a source.
struct RecordPlace {
    enum class Unit { Record, Line, Row, File };

    int stage = 0;
    std::string file; ///< Empty for data in memory.
    Unit unit = Unit::Record;
    Index index = 0; ///< From 0, within the file.

    bool operator==(const RecordPlace&) const = default;
    /// "line 7 of table.csv", "record 12 of test.bin", "row 3". Lines count from 1, the others from 0.
    std::string text() const;
};

/// One record of a source, in brief. Run::placeOf spells it out.
struct RecordId {
    int source = -1; ///< From Run::sourceId; -1 if the element has no single record.
    Index index = 0;

    bool operator==(const RecordId&) const = default;
};

/// The source records that an element was made from.
struct Lineage {
    RecordId record;
    /// Of a batch: one for each example. Of a zip: one for each input.
    std::shared_ptr<const std::vector<Lineage>> parts;
    bool isBatch = false;
};

struct Element {
    std::vector<Tensor> components;
    Lineage lineage;
    /// A failure travels in the element's place, so that it surfaces in order, and only if it is consumed.
    FaultPtr failure;
};

/// One of `count` disjoint parts of a run, which together hold the examples of the whole.
struct Shard {
    Index index = 0;
    Index count = 1;
};

} // namespace shapescope
