#include "core/ops/keras/layer.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/tracer.h"

#include <algorithm>

// Lambda, and the layers that scale numbers.

namespace shapescope::keras {
namespace {

Behaviour lambda(Call& call) {
    Arguments extra;
    if (call["arguments"].is(Value::Kind::Dict))
        for (const auto& [name, value] : call["arguments"].entries())
            extra.emplace_back(name.text(), value);
    return {[function = call["function"], extra](Call& inner, const Term& x) {
        Arguments arguments = extra;
        arguments.insert(arguments.begin(), Value(x));
        return inner.invoke(function, arguments);
    }};
}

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
    const auto apply = [moments, dtype, inverts = call.flag("invert")](Call& inner, const Term& given) {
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
        return inverts ? x * deviation + mean : (x - mean) / deviation;
    };
    const auto adapt = [moments, dtype](Call& inner, const Term& examples) {
        std::vector<Index> others;
        for (int axis = 0; axis < examples.symbol().rank(); ++axis)
            if (!moments->keeps(axis, examples.symbol().rank()))
                others.push_back(axis);
        const Value both = examples.cast(dtype).apply("tf.nn.moments", {Value::list(others), {"keepdims", true}});
        moments->areAdapted = true;
        moments->mean = both.items()[0];
        moments->variance = both.items()[1];
        inner[0].as<Layer>()->setAttribute("mean", moments->mean);
        inner[0].as<Layer>()->setAttribute("variance", moments->variance);
    };
    return {.apply = apply, .adapt = adapt};
}

Behaviour reshaping(const Value& shape) {
    return {[shape](Call& call, const Term& x) {
        const Term sizes = x.apply("tf.shape");
        Values target{sizes.apply("Tensor.__getitem__", {0})};
        const std::optional<Index> count = x.symbol().shape().slice(1).count();
        const std::vector<Index> wanted = toTensor(shape, {DType::Int64}).integers();
        Index others = 1;
        for (const Index size : wanted)
            if (__builtin_mul_overflow(others, std::max<Index>(size, 1), &others))
                throw Error(code::LimitExceeded, "The shape {} holds more items than can be counted", shape.repr());
        for (const Index size : wanted)
            target.emplace_back(size == -1 && count && *count % others == 0 ? *count / others : size);
        return call.use("tf.reshape", {x, Value::list(std::move(target))});
    }};
}

} // namespace

void defineBasicLayers(const Definer& define) {
    defineLayer(define, "Lambda", "function, output_shape=None, mask=None, arguments=None", "Applies a function.",
                lambda);
    defineLayer(define, "Rescaling", "scale, offset=0.0", "inputs * scale + offset, as floats.", rescaling);
    defineLayer(define, "Normalization", "axis=-1, mean=None, variance=None, invert=False",
                "Subtracts a mean and divides by a deviation.", normalization, Learns::Statistics);
    defineLayer(define.as(OpKind::Reshape), "Reshape", "target_shape", "Reshapes each example of a batch.",
                [](Call& call) { return reshaping(call[0]); });
    defineLayer(define.as(OpKind::Reshape), "Flatten", "data_format=None", "Makes each example of a batch a vector.",
                [](Call&) { return reshaping(-1); });
}

} // namespace shapescope::keras
