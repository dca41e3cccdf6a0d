#include "core/ops/keras/models/session.h"

#include <algorithm>

// The layers that scale numbers.

namespace shapescope::keras {
namespace {

Behaviour rescaling(Call& call) {
    return {[scale = call["scale"], offset = call["offset"], dtype = layerDType(call)](Call& inner, const Term& x) {
        const Term scaled = x.cast(dtype) * inner.use("tf.cast", {scale, dtype});
        return offset.equals(0) ? scaled : scaled + inner.use("tf.cast", {offset, dtype});
    }};
}

/// One mean and one variance for each place along `axes`.
struct Moments {
    std::vector<Index> axes;
    Value mean = 0.0;
    Value variance = 1.0;
    /// They have an axis for each of the examples', and so give these back to a lone example.
    bool areAdapted = false;

    bool keeps(int axis, int rank) const {
        return std::ranges::any_of(axes, [&](Index kept) { return checkedAxis(kept, rank, 1, 1) == axis; });
    }

    /// Those that are given to the constructor are no weights.
    void addWeights(Layer& layer, const StaticShape& input) const {
        std::vector<Dim> kept;
        for (int axis = 0; axis < input.rank(); ++axis)
            if (keeps(axis, input.rank()))
                kept.push_back(input[axis]);
        layer.addWeight("mean", kept, false);
        layer.addWeight("variance", kept, false);
        layer.addWeight("count", {}, false);
    }
};

Behaviour normalization(Call& call) {
    const auto moments =
        std::make_shared<Moments>(Moments{call.has("axis") ? call.integers("axis") : std::vector<Index>()});
    if (call.has("mean") != call.has("variance"))
        throw Error(code::InvalidArgument, "Normalization needs both mean and variance, or neither")
            .blaming(valueOf("variance"));
    if (call.has("mean")) {
        moments->mean = call["mean"];
        moments->variance = call["variance"];
    }
    const DType dtype = layerDType(call);
    const auto apply = [moments, dtype, inverts = call.flag("invert"), isGiven = call.has("mean")](Call& inner,
                                                                                                   const Term& given) {
        const Term x = given.cast(dtype);
        const auto aligned = [&](const Value& values) {
            Term term(inner, inner.use("tf.cast", {values, dtype}));
            const int rank = x.symbol().rank();
            for (int axis = rank - 1; axis >= 0 && !moments->areAdapted && term.symbol().rank() > 0 &&
                                      !moments->keeps(axis, rank) && !moments->axes.empty();
                 --axis)
                term = term.apply("tf.expand_dims", {-1});
            return term;
        };
        const Term mean = aligned(moments->mean),
                   deviation = aligned(moments->variance).apply("tf.sqrt").apply("tf.maximum", {1e-7});
        if (!isGiven)
            moments->addWeights(selfOf(inner), x.symbol().shape());
        const Term y = inverts ? x * deviation + mean : (x - mean) / deviation;
        // A model is built as if the shape stayed, even where its data will be broadcast.
        const bool isMistaken = Session::of(inner).producerOf(given) && y.symbol().shape() != x.symbol().shape();
        return isMistaken ? Term(inner, emitWithoutValues(inner, {y.symbol()}, {{dtype, x.symbol().shape()}})[0]) : y;
    };
    const auto adapt = [moments, dtype](Call& inner, const Term& examples) {
        std::vector<Index> others;
        for (int axis = 0; axis < examples.symbol().rank(); ++axis)
            if (!moments->keeps(axis, examples.symbol().rank()))
                others.push_back(axis);
        const Value both = examples.cast(dtype).apply("tf.nn.moments", {Value::list(others), {"keepdims", true}});
        moments->addWeights(selfOf(inner), examples.symbol().shape());
        moments->areAdapted = true;
        moments->mean = both.items()[0];
        moments->variance = both.items()[1];
        inner[0].as<Layer>()->setAttribute("mean", moments->mean);
        inner[0].as<Layer>()->setAttribute("variance", moments->variance);
    };
    return {.apply = apply, .adapt = adapt};
}

} // namespace

void defineBasicLayers(const Definer& define) {
    defineLayer(define, "Rescaling", "scale, offset=0.0", "inputs * scale + offset, as floats.", rescaling);
    defineLayer(define, "Normalization", "axis=-1, mean=None, variance=None, invert=False",
                "Subtracts a mean and divides by a deviation.", normalization, Learns::Statistics);
}

} // namespace shapescope::keras
