#include "core/ops/random/distributions.h"

#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/random/seeding.h"

#include <algorithm>
#include <numeric>

// tf.random.

namespace shapescope {
namespace {

struct Requested {
    Symbol sizes;
    TensorType type;
};

/// From the parameters `shape` and `dtype`.
Requested requested(Call& call, bool allowsIntegers) {
    const DType dtype = call.dtype("dtype");
    if (!isFloating(dtype) && !(allowsIntegers && isInteger(dtype) && itemSize(dtype) >= 4))
        throw Error(code::DTypeNotAllowed, "{} cannot draw {} values", call.title(), nameOf(dtype))
            .blaming(valueOf("dtype"));
    const Symbol sizes = call.indexTensor("shape");
    call.requireRank("shape", sizes, 1);
    return {sizes, {dtype, array::shapeFrom(call, sizes, "shape")}};
}

Term emitFloats(Call& call, const std::function<Tensor(Draws&, const Shape&, DType)>& draw) {
    const Requested wanted = requested(call, false);
    return {call,
            emitDrawing(call, {wanted.sizes}, wanted.type, [draw, dtype = wanted.type.dtype](Frame& in, Draws& draws) {
                return draw(draws, array::shapeIn(in[0], "shape"), dtype);
            })};
}

Value uniformIntegers(Call& call) {
    const Requested wanted = requested(call, true);
    const DType dtype = wanted.type.dtype;
    const bool isBounded = call.has("minval") || !isStateless(call);
    if (call.has("maxval") != isBounded)
        throw Error(code::InvalidArgument, "{} needs both minval and maxval for integers", call.title())
            .blaming(valueOf("maxval"));
    std::vector inputs{wanted.sizes};
    for (const char* bound : {"minval", "maxval"}) {
        if (isBounded) {
            call.requireRank(bound, inputs.emplace_back(call.tensor(bound, dtype)), 0);
            call.requireDType(bound, inputs.back(), !isUnsigned(dtype), "int32 or int64");
        }
    }
    return emitDrawing(call, inputs, wanted.type, [isBounded, dtype](Frame& in, Draws& draws) {
        Tensor result = Tensor::allocate(DType::UInt64, array::shapeIn(in[0], "shape"));
        const Index low = isBounded ? array::integerIn(in[1], "minval") : 0,
                    high = isBounded ? array::integerIn(in[2], "maxval") : -1;
        if (isBounded && low >= high && result.size() > 0)
            throw Error(code::InvalidArgument, "minval must be below maxval, but they are {} and {}", low, high)
                .blaming(valueOf("maxval"))
                .blaming(valueOf("minval"));
        for (std::uint64_t& item : std::span(result.mutableData<std::uint64_t>(), result.size()))
            item = wrapping(low) + draws.below(wrapping(high) - wrapping(low), dtype);
        return castTo(result, dtype);
    });
}

Value uniform(Call& call) {
    if (isInteger(call.dtype("dtype")))
        return uniformIntegers(call);
    const Term unit = emitFloats(call, &Draws::units);
    const Symbol low = call.tensor("minval", unit.dtype());
    const Term high(call, call.convert(call.has("maxval") ? call["maxval"] : 1, "maxval", unit.dtype()));
    return unit * (high - low) + low;
}

Value normal(Call& call, double mostDeviations) {
    const Term unit = emitFloats(call, [mostDeviations](Draws& draws, const Shape& shape, DType dtype) {
        return draws.normals(shape, dtype, mostDeviations);
    });
    return unit * call.tensor("stddev", unit.dtype()) + call.tensor("mean", unit.dtype());
}

/// Draws `shape` samples for each item of a parameter. The `shape` of a stateless op includes the parameter's.
Term emitPerItem(Call& call, const Symbol& parameter, DType dtype, double (*draw)(double, Draws&)) {
    const Symbol sizes = call.indexTensor("shape");
    const bool isWhole = isStateless(call);
    const TensorType type{dtype,
                          array::shapeFrom(call, sizes, "shape") + (isWhole ? StaticShape() : parameter.shape())};
    return {call, emitDrawing(call, {sizes, parameter}, type, [=](Frame& in, Draws& draws) {
                const Shape shape = array::shapeIn(in[0], "shape") + (isWhole ? Shape() : in[1].shape());
                if (shape.rank() < in[1].rank() || shape.slice(shape.rank() - in[1].rank()) != in[1].shape())
                    throw Error(code::ShapeMismatch, "The shape {} must end with that of the parameters, {}",
                                shape.text(), in[1].shape().text())
                        .blaming(valueOf("shape"));
                return castTo(drawn(shape, [&](Index i) { return draw(in[1].realAt(i % in[1].size()), draws); }),
                              computedAs(dtype));
            })};
}

Value gamma(Call& call) {
    const DType dtype = call.dtype("dtype");
    const Term rate(call, call.convert(call.has("beta") ? call["beta"] : 1, "beta", dtype));
    const Term alpha = rate.apply("tf.ones_like") * call.tensor("alpha", dtype);
    return (emitPerItem(call, alpha.symbol(), dtype, drawGamma) / rate)
        .apply("tf.maximum", {double{std::numeric_limits<float>::min()}});
}

double drawPoisson(double rate, Draws& draws) {
    if (!(rate < 1000))
        return std::round(rate + std::sqrt(rate) * draws.normal());
    double count = 0;
    // Knuth's product of uniform numbers. It starts high, so that its limit stays within a double's range.
    double product = std::exp(rate / 2);
    for (const double limit = 1 / product; (product *= 1 - draws.unit(DType::Float64)) > limit; ++count) {
    }
    return count;
}

Value poisson(Call& call) {
    return emitPerItem(call, dtypes::reals.tensor(call, "lam"), call.dtype("dtype"), drawPoisson);
}

Value dropout(Call& call) {
    const Term x(call, dtypes::floats.tensor(call, "x")), rate(call, call.tensor("rate", x.dtype()));
    if (call["rate"].isNumber() && !(call.real("rate") >= 0 && call.real("rate") < 1))
        throw Error(code::InvalidArgument, "rate is a share below 1, not {}", call.real("rate"))
            .blaming(valueOf("rate"));
    const Term noise(
        call, drawUniform(call, call.has("noise_shape") ? call["noise_shape"] : x.apply("tf.shape"), 0, 1, x.dtype()));
    const Symbol kept = (noise < rate).apply("tf.where", {0, x / (-rate + 1)}).symbol();
    // A rate without a shape hides none of the sizes.
    return kept.shape().hasRank() ? kept : kept.withType(kept.type().withShape(x.symbol().shape()));
}

Value categorical(Call& call) {
    const Symbol logits = dtypes::reals.tensor(call, "logits"), count = call.tensor("num_samples", DType::Int32);
    call.requireRank("logits", logits, 2);
    call.requireRank("num_samples", count, 0);
    const DType dtype = call.has("dtype") ? array::indexDType(call, "dtype") : DType::Int64;
    const TensorType type{dtype, {logits.shape()[0], array::sizeFrom(count, "num_samples")}};
    return emitDrawing(call, {logits, count}, type, [dtype](Frame& in, Draws& draws) {
        requireRank("logits", in[0], 2);
        const Index samples = array::integerIn(in[1], "num_samples");
        if (in[0].dim(1) == 0)
            throw Error(code::EmptyInput, "There is no class to draw").blaming(axisOf("logits", 1));
        std::vector<double> sums(in[0].dim(1));
        const Tensor wide = castTo(in[0], DType::Float64);
        return castTo(drawn({in[0].dim(0), samples},
                            [&](Index i) {
                                if (i % samples == 0) {
                                    const std::span<const double> row = wide.row(i / samples).values<double>();
                                    std::transform_inclusive_scan(row.begin(), row.end(), sums.begin(), std::plus(),
                                                                  [peak = std::ranges::max(row)](double logit) {
                                                                      return std::exp(logit - peak);
                                                                  });
                                }
                                return static_cast<double>(drawWeighted(sums, draws));
                            }),
                      dtype);
    });
}

Value shuffle(Call& call) {
    const Symbol value = call.tensor(0);
    return emitDrawing(call, {value}, array::denseLike(value, value.shape()), [](Frame& in, Draws& draws) {
        return in[0].rank() == 0 ? in[0] : array::takenAlong(in[0], 0, shuffledOrder(in[0].dim(0), draws));
    });
}

Value anyIntegers(Call& call, Values shape, DType dtype) {
    return call.use("tf.random.stateless_uniform",
                    {Value::list(std::move(shape)), call["seed"], Value(), Value(), dtype});
}

} // namespace

Tensor drawn(const Shape& shape, const std::function<double(Index)>& draw) {
    Tensor result = Tensor::allocate(DType::Float64, shape);
    for (Index i = 0, count = result.size(); i < count; ++i)
        result.mutableData<double>()[i] = draw(i);
    return result;
}

std::vector<Index> shuffledOrder(Index count, Draws& draws) {
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (Index i = count - 1; i > 0; --i)
        std::swap(order[i], order[draws.below(i + 1, DType::Int64)]);
    return order;
}

Index drawWeighted(std::span<const double> runningSums, Draws& draws) {
    const auto found =
        std::upper_bound(runningSums.begin(), runningSums.end() - 1, draws.unit(DType::Float64) * runningSums.back());
    return found - runningSums.begin();
}

// The method of Marsaglia and Tsang, 2000.
double drawGamma(double shape, Draws& draws) {
    if (!(shape > 0) || std::isinf(shape))
        return std::numeric_limits<double>::quiet_NaN();
    if (shape < 1) {
        const double boost = std::pow(draws.unit(DType::Float64), 1 / shape);
        return boost * drawGamma(shape + 1, draws);
    }
    for (const double d = shape - 1.0 / 3;;) {
        const double x = draws.normal(), v = std::pow(1 + x / std::sqrt(9 * d), 3);
        if (v > 0 && std::log(draws.unit()) < x * x / 2 + d * (1 - v + std::log(v)))
            return d * v;
    }
}

void defineDistributions(const Definer& define) {
    const auto plain = [](Call& call) { return normal(call, std::numeric_limits<double>::infinity()); };
    const auto truncated = [](Call& call) { return normal(call, 2); };
    constexpr auto bell = "shape, mean=0.0, stddev=1.0, dtype=tf.float32, seed=None, name=None";
    constexpr auto statelessBell = "shape, seed, mean=0.0, stddev=1.0, dtype=tf.float32, name=None, alg='auto_select'";
    define.as(OpKind::Uniform)
        .function("tf.random.uniform tf.compat.v1.random_uniform",
                  "shape, minval=0, maxval=None, dtype=tf.float32, seed=None, name=None",
                  "Random numbers from minval up to, but without, maxval.", uniform);
    define.as(OpKind::Uniform, Trait::Stateless)
        .function("tf.random.stateless_uniform",
                  "shape, seed, minval=0, maxval=None, dtype=tf.float32, name=None, alg='auto_select'",
                  "Uniform numbers that depend on the seed alone.", uniform);
    define.as(OpKind::Normal)
        .function("tf.random.normal tf.compat.v1.random_normal", bell, "Random numbers from a normal distribution.",
                  plain);
    define.as(OpKind::Normal, Trait::Stateless)
        .function("tf.random.stateless_normal", statelessBell, "Normal numbers that depend on the seed alone.", plain);
    define.as(OpKind::Normal)
        .function("tf.random.truncated_normal tf.compat.v1.truncated_normal", bell,
                  "Normal numbers within two deviations of the mean.", truncated);
    define.as(OpKind::Normal, Trait::Stateless)
        .function("tf.random.stateless_truncated_normal", statelessBell,
                  "Truncated normal numbers that depend on the seed alone.", truncated);
    define.as(OpKind::Draw)
        .function("tf.random.gamma tf.compat.v1.random_gamma",
                  "shape, alpha, beta=None, dtype=tf.float32, seed=None, name=None",
                  "Random numbers from gamma distributions.", gamma);
    define.as(OpKind::Draw)
        .function("tf.random.poisson", "shape, lam, dtype=tf.float32, seed=None, name=None",
                  "Random counts from Poisson distributions.", poisson);
    define.as(OpKind::Draw)
        .function("tf.random.categorical tf.compat.v1.multinomial tf.compat.v1.random.multinomial",
                  "logits, num_samples, dtype=None, seed=None, name=None", "Draws classes for each row of logits.",
                  categorical);
    define.as(OpKind::Draw, Trait::Stateless)
        .function("tf.random.stateless_categorical", "logits, num_samples, seed, dtype=tf.int64, name=None",
                  "Draws classes that depend on the seed alone.", categorical);
    define.as(OpKind::Permute)
        .function("tf.random.shuffle tf.compat.v1.random_shuffle", "value, seed=None, name=None",
                  "Puts the rows in a random order.", shuffle);
    define.as(OpKind::Permute, Trait::Stateless)
        .function("tf.random.experimental.stateless_shuffle", "tensor, seed, alg='auto_select', name=None",
                  "Puts the rows in an order that depends on the seed alone.", shuffle);
    define.as(OpKind::Draw, Trait::Stateless)
        .function("tf.random.stateless_gamma", "shape, seed, alpha, beta=None, dtype=tf.float32, name=None",
                  "Gamma numbers that depend on the seed alone.", gamma);
    define.as(OpKind::Draw, Trait::Stateless)
        .function("tf.random.stateless_poisson", "shape, seed, lam, dtype=tf.int32, name=None",
                  "Poisson counts that depend on the seed alone.", poisson);
    define.with(Trait::Random)
        .function("tf.nn.dropout", "x, rate, noise_shape=None, seed=None, name=None",
                  "Zeroes that share of the numbers, and scales up the rest.", dropout);
    defineSeeding(define);
    define.function("tf.random.split tf.random.experimental.stateless_split", "seed, num=2, alg='auto_select'",
                    "Makes several seeds from one.", [](Call& call) {
                        return anyIntegers(call, {call["num"], 2}, call.indexTensor("seed").dtype());
                    });
    define.function("tf.random.fold_in tf.random.experimental.stateless_fold_in", "seed, data, alg='auto_select'",
                    "Makes a seed from a seed and a number.", [](Call& call) {
                        const Symbol data = call.indexTensor("data");
                        return call.use("tf.stack", {Value::list(Values{anyIntegers(call, {}, data.dtype()), data})});
                    });
}

} // namespace shapescope
