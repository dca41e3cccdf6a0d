#pragma once

#include "core/formats/example.h"
#include "core/trace/call.h"

namespace shapescope::records {

/// How one feature of an Example becomes a tensor.
struct FeatureSpec {
    enum class Kind {
        Fixed,  ///< FixedLenFeature; in a feature list, FixedLenSequenceFeature.
        Padded, ///< FixedLenSequenceFeature outside a feature list.
        Sparse,
        Ragged
    };

    Kind kind = Kind::Fixed;
    ExamplePart part = ExamplePart::Features;
    /// Its name in the record.
    std::string key;
    DType dtype = DType::Float32;
    /// Of one record's value, or of one step's.
    Shape shape;
    DType splitsDType = DType::Int64;
    /// Which input of the kernel holds the default; -1 for none.
    int fallback = -1;
    bool mayBeMissing = true;
    /// Where the user declared it.
    Suspect suspect{"features"};

    /// `batch` is the shape of the strings that are parsed.
    TensorType type(const StaticShape& batch) const;
};

/// An entry of a dict of features, as the user wrote it.
struct DeclaredFeature {
    std::string name;
    FeatureSpec spec;
    /// Of a RaggedFeature, outermost first.
    Values partitions;
    /// The features that say where its values go: partitions that have a key, or the indices of a SparseFeature.
    std::vector<FeatureSpec> guides;
    /// Of a SparseFeature: an int64 scalar for each guide.
    std::vector<Symbol> sizes;
    bool isSorted = false;
};

enum class SpecUse { Example, Context, FeatureLists };

/// Reads a dict of features, which may be None. Defaults are appended to `inputs`.
std::vector<DeclaredFeature> declaredFeatures(Call& call, const std::string& parameter, SpecUse use,
                                              std::vector<Symbol>& inputs);

/// Cuts a RaggedFeature into rows, or puts the values of a SparseFeature in place. `parsed` holds its values and then
/// its guides.
Symbol assembled(Call& call, const DeclaredFeature& feature, std::vector<Symbol> parsed);

/// The kernel: input 0 holds the records. It gives one output for each spec, and then the lengths of each Fixed one in
/// a feature list.
void parseRecords(std::span<const FeatureSpec> specs, Frame& in);

} // namespace shapescope::records
