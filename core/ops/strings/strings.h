#pragma once

#include "core/trace/definer.h"

namespace shapescope::strings {

void defineEdits(const Definer& define);
void defineConversions(const Definer& define);
void defineJoining(const Definer& define);
void defineNGrams(const Definer& define);
void defineFormatting(const Definer& define);
void defineSplitting(const Definer& define);
void defineUnicode(const Definer& define);
void defineLookup(const Definer& define);

/// As tf.strings.to_hash_bucket_fast.
Index hashBucket(std::string_view text, Index buckets);

/// `convert` of each string.
template <typename Convert>
Tensor eachString(const Tensor& strings, const Convert& convert) {
    using Item = decltype(convert(Bytes()));
    Tensor result = Tensor::allocate(dtypeFor<Item>(), strings.shape());
    std::ranges::transform(strings.values<Bytes>(), result.mutableData<Item>(), std::cref(convert));
    return result;
}

/// An op that applies `convert` to each string of its first argument.
template <typename Convert>
Value emitEach(Call& call, Convert convert) {
    const Symbol strings = call.tensor(0, DType::String);
    return call.emit({strings}, {dtypeFor<decltype(convert(Bytes()))>(), strings.shape()},
                     [convert](Frame& in) { return eachString(in[0], convert); });
}

/// The parameter `unit` is 'UTF8_CHAR', and not 'BYTE'.
bool countsCharacters(const Call& call);
/// An argument that is one string, which may be known only while running.
Symbol scalarString(Call& call, const ParameterRef& parameter);
/// Dense or ragged, of that dtype. Lists of differing lengths become ragged.
Symbol denseOrRagged(Call& call, const ParameterRef& parameter, DType dtype);

/// A dense or ragged tensor with every axis but the first cut into rows.
struct Rows {
    /// As Ragged has them. A scalar or a vector has none.
    std::vector<Tensor> splits;
    /// A vector.
    Tensor items;

    explicit Rows(const Tensor& tensor);
    /// The same rows over other items.
    Tensor over(Tensor values) const;
};

/// One string for each row along the last axis of a dense or ragged tensor of known rank.
Value emitJoinedRows(Call& call, const Symbol& input, std::function<std::string(const Tensor&)> joinRow);

/// The type of what a split gives: one more axis, which is ragged unless the input is one string.
TensorType splitType(const Symbol& input, DType dtype, const Dim& pieces);
/// Its value. The pieces of item i of `input` are [ends[i], ends[i + 1]).
Tensor splitValue(const Tensor& input, const std::vector<Index>& ends, Tensor pieces);

} // namespace shapescope::strings
