#pragma once

#include "core/tensor/tensor.h"

// The protocol buffers tf.train.Example and tf.train.SequenceExample. Readers throw code::FileCorrupt.

namespace shapescope {

/// A tf.train.Feature: a list of int64, of float32 or of strings, still encoded.
class Feature {
public:
    Feature() = default;
    explicit Feature(std::string_view message);

    /// Nothing for a feature without a list, which counts as missing.
    std::optional<DType> dtype() const { return m_dtype; }
    Index size() const { return m_size; }
    /// `record` holds the feature, and shares its memory with the strings.
    void copyTo(Tensor& target, Index at, const Bytes& record) const;
    /// "int64 [3]"
    std::string text() const;

private:
    std::string_view m_list;
    std::optional<DType> m_dtype;
    Index m_size = 0;
};

struct NamedMessage {
    std::string_view name;
    std::string_view message;
};

enum class ExamplePart {
    Features = 1,    ///< Of a SequenceExample too, as its context. Each message is a Feature.
    FeatureLists = 2 ///< Each message is for `appendSteps`.
};

/// Replaces `entries` by those of the record, as they were written. Of two with one name the later counts.
void readEntries(std::string_view record, ExamplePart part, std::vector<NamedMessage>& entries);
void appendSteps(std::string_view featureList, std::vector<Feature>& steps);
/// "'id' int64 [1], 'frames' 4 steps of float32 [7]"
std::string exampleText(std::string_view record);

// Writing: each of these gives an encoded message.

/// A Feature with all the items of a tensor. Bools and integers become int64, and other numbers float32.
std::string encodeFeature(const Tensor& values);
/// `message` as the field with that number.
std::string encodeField(int number, std::string_view message);
/// Features from those of `encodeFeature`, or FeatureLists. As field 1, Features make an Example.
std::string encodeEntries(std::span<const std::pair<std::string, std::string>> entries);

} // namespace shapescope
