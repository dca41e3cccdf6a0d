#pragma once

#include "core/base/inference.h"
#include "core/formats/byte_reader.h"
#include "core/tensor/tensor.h"

#include <map>
#include <set>

// Schema inference for TFRecord files of Examples.

namespace shapescope {

struct FeatureSchema {
    /// Each dtype that it has, with the first record that has it: "record 7 of a.tfrecord".
    std::map<DType, std::string> dtypes;
    /// The numbers of values in a record, or in a step.
    std::set<Index> sizes;
    Index records = 0;
    /// Of the first record that has one value.
    std::optional<Tensor> first;

    bool hasOneSize() const { return sizes.size() == 1 && *sizes.begin() > 0; }
};
using FeatureSchemas = std::map<std::string, FeatureSchema, std::less<>>;

struct ExampleSchema {
    FeatureSchemas context;
    FeatureSchemas sequences;
    Index records = 0;
    /// These are all the records.
    bool isWhole = true;

    bool isFixed(const FeatureSchema& feature) const { return feature.hasOneSize() && feature.records == records; }
};

/// A sample is all records if they are few, and else the first ones of every file and, without compression, its last.
/// It has no features if any of them is no Example. Throws Error if no record can be read: a file that breaks off
/// later still tells what it holds.
ExampleSchema inferExampleSchema(const std::vector<std::string>& paths, Compression compression, Inference extent);

} // namespace shapescope
