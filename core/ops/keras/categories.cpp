#include "core/ops/keras/categories.h"

#include "core/ops/array/support.h"
#include "core/ops/common/shape_only.h"
#include "core/tensor/composite.h"

// The layers that number and encode categories without a vocabulary.

namespace shapescope::keras {
namespace {

constexpr auto plainModes = "int one_hot multi_hot count";

/// How often each number occurs along the last axis, which may be ragged.
Tensor counts(Frame& in) {
    const Ragged* rows = in[0].object<Ragged>();
    const Tensor numbers = castTo(storedValues(in[0]), DType::Int64);
    const Index depth = array::integerIn(in[1], 0);
    const Shape outer = rows ? Shape{rows->rowCount()} : numbers.shape().slice(0, std::max(numbers.rank() - 1, 0));
    Tensor result = Tensor::zeros(DType::Int64, outer + Shape{depth});
    for (Index row = 0, i = 0; row < outer.count(); ++row) {
        for (const Index end = rows ? rows->splits[0].integerAt(row + 1) : (row + 1) * numbers.size() / outer.count();
             i < end; ++i)
            if (const Index number = numbers.data<Index>()[i]; number >= 0 && number < depth)
                ++result.mutableData<Index>()[row * depth + number];
    }
    return result;
}

Behaviour categoryEncoding(Call& call) {
    return {[depth = call.integer("num_tokens"), encoding = encodingOf(call, "one_hot multi_hot count"),
             dtype = layerDType(call)](Call& inner, const Term& x) {
        return encoded(inner, x.cast(DType::Int64), encoding, depth, dtype);
    }};
}

Behaviour discretization(Call& call) {
    const auto boundaries = std::make_shared<Value>(call["bin_boundaries"]);
    const Encoding encoding = encodingOf(call, plainModes);
    const auto apply = [=, dtype = layerDType(call, encoding == Encoding::Int ? DType::Int32 : DType::Float32)](
                           Call& inner, const Term& x) {
        if (boundaries->isNone())
            throw Error(code::InvalidArgument, "Discretization has no bins yet")
                .helping("Pass bin_boundaries, or call adapt first");
        const Term edges(inner, inner.use("tf.cast", {*boundaries, DType::Float32}));
        const Term bins = x.cast(DType::Float32)
                              .apply("tf.expand_dims", {-1})
                              .apply("tf.greater_equal", {edges})
                              .apply("tf.math.count_nonzero", {-1});
        return encoded(inner, bins, encoding, edges.apply("tf.size") + 1, dtype);
    };
    const auto adapt = [boundaries, count = call.optionalInteger("num_bins").value_or(1)](Call& inner,
                                                                                          const Term& examples) {
        const Symbol all = examples.cast(DType::Float32).symbol();
        *boundaries = emitShapeOnly(inner, {all}, {DType::Float32, {count - 1}});
    };
    return {.apply = apply, .adapt = adapt};
}

Behaviour hashing(Call& call) {
    if (call.has("salt"))
        throw unsupported("Hashing with a salt");
    const Index bins = call.integer("num_bins");
    if (bins <= 0)
        throw Error(code::InvalidArgument, "num_bins must be at least 1, but is {}", bins).blaming(valueOf("num_bins"));
    const Encoding encoding = encodingOf(call, plainModes);
    return {[=, mask = bins > 1 ? call["mask_value"] : Value(),
             dtype = layerDType(call, encoding == Encoding::Int ? DType::Int64 : DType::Float32)](Call& inner,
                                                                                                  const Term& x) {
        const Term texts = x.dtype() == DType::String ? x : x.cast(DType::Int64).apply("tf.strings.as_string");
        Term numbers = texts.apply("tf.strings.to_hash_bucket_fast", {bins - !mask.isNone()});
        if (!mask.isNone())
            numbers = (numbers + 1) * x.apply("tf.not_equal", {mask}).cast(DType::Int64);
        return encoded(inner, numbers, encoding, bins, dtype);
    }};
}

} // namespace

Encoding encodingOf(const Call& call, std::string_view choices) {
    if (call.flag("sparse"))
        throw unsupported("a layer with sparse=True");
    // Older releases of Keras have other names for two of the modes.
    const Value& given = call["output_mode"];
    const std::string mode = given.equals("binary")   ? "multi_hot"
                             : given.equals("tf-idf") ? "tf_idf"
                             : given.isNone()         ? "int"
                                                      : chosen(call, "output_mode", choices);
    return mode == "int"         ? Encoding::Int
           : mode == "one_hot"   ? Encoding::OneHot
           : mode == "multi_hot" ? Encoding::MultiHot
           : mode == "count"     ? Encoding::Count
                                 : Encoding::TfIdf;
}

Term encoded(Call& call, const Term& numbers, Encoding encoding, const Value& depth, DType dtype) {
    if (encoding == Encoding::Int)
        return numbers.cast(dtype);
    const Symbol& symbol = numbers.symbol();
    const Symbol size = call.use("tf.cast", {depth, DType::Int32}).symbol();
    if (encoding == Encoding::OneHot) {
        const Term each = symbol.rank() == 0                              ? numbers.apply("tf.expand_dims", {0})
                          : symbol.rank() > 1 && symbol.shape()[-1].is(1) ? numbers.apply("tf.squeeze", {-1})
                                                                          : numbers;
        return each.apply("tf.one_hot", {size}).cast(dtype);
    }
    if (symbol.kind() == TensorKind::Sparse || symbol.type().raggedRank > 1)
        throw unsupported(fmt::format("{} on {}", call.title(), symbol.type().text()));
    const StaticShape shape = symbol.shape().slice(0, std::max(symbol.rank() - 1, 0)) + size.asShape();
    if (encoding == Encoding::TfIdf)
        return {call, emitShapeOnly(call, {symbol}, {DType::Float32, shape})};
    const Term all(call, call.emit({symbol, size}, {DType::Int64, shape}, counts));
    return (encoding == Encoding::MultiHot ? all.apply("tf.minimum", {1}) : all).cast(dtype);
}

void defineCategoryLayers(const Definer& define) {
    defineLayer(define.as(OpKind::OneHot), "CategoryEncoding", "num_tokens=None, output_mode='multi_hot', sparse=False",
                "Encodes category numbers as vectors.", categoryEncoding);
    defineLayer(
        define, "Discretization", "bin_boundaries=None, num_bins=None, epsilon=0.01, output_mode='int', sparse=False",
        "The number of the bin that each value lies in; shapes only after adapt.", discretization, Learns::Statistics);
    defineLayer(define.as(OpKind::Hash), "Hashing",
                "num_bins, mask_value=None, salt=None, output_mode='int', sparse=False",
                "Numbers values by their hash.", hashing);
}

} // namespace shapescope::keras
