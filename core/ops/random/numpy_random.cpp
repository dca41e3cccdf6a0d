#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/ops/numpy/numpy_ops.h"
#include "core/ops/python/support.h"
#include "core/ops/random/distributions.h"

// np.random. It draws while tracing, so that in a mapped function every element gets the same numbers.

namespace shapescope {
namespace {

using numpy::arrayOf;

/// One array of `size`, or a single number for None.
Term drawArray(Call& call, const Value& size, const std::function<double(Draws&)>& draw) {
    const Symbol shape = numpy::sizesIn(call, size.isNone() ? Value::tuple({}) : size, 0);
    const std::uint64_t key = python::drawnWhileTracing(call).bits();
    return {call, call.emit({shape}, {DType::Float64, array::shapeFrom(call, shape, 0)}, [=](Frame& in) {
                Draws draws(key, 0);
                return drawn(array::shapeIn(in[0], 0), [&](Index) { return draw(draws); });
            })};
}

Term drawUnits(Call& call, const Value& size) {
    return drawArray(call, size, [](Draws& draws) { return draws.unit(DType::Float64); });
}

Term drawNormals(Call& call, const Value& size) {
    return drawArray(call, size, [](Draws& draws) { return draws.normal(DType::Float64); });
}

Term floats(Call& call, const ParameterRef& parameter) {
    return arrayOf(call, parameter).cast(DType::Float64);
}

/// Without a size, a distribution gives a number for each item of its parameters.
Value sizeFor(Call& call, const Term& parameters) {
    return call.has("size") ? call["size"] : parameters.apply("tf.shape");
}

/// NumPy gives a single number as a Python value.
Value plainIfSingle(const Term& result) {
    return result.symbol().rank() == 0 && result.symbol().constant() ? plainValue(Value::array(result.symbol()))
                                                                     : result;
}

Value integers(Call& call) {
    const Term low = call.has("high") ? floats(call, "low") : floats(call, "low") * 0;
    const Term range = floats(call, call.has("high") ? "high" : "low") - low;
    if (const Tensor* known = range.symbol().constant(); known && known->size() == 1 && known->realAt() <= 0)
        throw Error(code::InvalidArgument, "{} needs low to be below high", call.title())
            .blaming(valueOf("high"))
            .blaming(valueOf("low"));
    const Term whole = (drawUnits(call, sizeFor(call, range)) * range).apply("tf.floor") + low;
    return plainIfSingle(whole.cast(numpy::dtypeIn(call, "dtype", DType::Int64)));
}

/// A number stands for the range up to it.
Term population(Call& call) {
    const Term x = arrayOf(call, 0);
    return x.symbol().rank() == 0 ? x.apply("tf.range") : x;
}

Term permutation(Call& call) {
    const Term items = population(call);
    const std::uint64_t key = python::drawnWhileTracing(call).bits();
    return {call, call.emit(
                      {items.symbol()}, {items.dtype(), items.symbol().shape()},
                      [key](Frame& in) {
                          Draws draws(key, 0);
                          return array::takenAlong(in[0], 0, shuffledOrder(in[0].dim(0), draws));
                      },
                      array::moving)};
}

Value choice(Call& call) {
    const Term items = population(call), units = drawUnits(call, call["size"]);
    std::vector inputs{items.symbol(), units.symbol()};
    if (call.has("p"))
        inputs.push_back(floats(call, "p").symbol());
    const bool replaces = call.flag("replace");
    if (!replaces && call.has("p"))
        throw unsupported("a weighted choice without replacement");
    const TensorType type{items.dtype(), units.symbol().shape() + items.symbol().shape().slice(1)};
    return call.emit(
        inputs, type,
        [replaces, key = python::drawnWhileTracing(call).bits()](Frame& in) {
            const Index count = in[0].dim(0), wanted = in[1].size();
            if (wanted > count && (!replaces || count == 0))
                throw Error(code::InvalidArgument, "choice cannot take {} items from {}", wanted, count)
                    .blaming(valueOf("size"));
            if (in.size() > 2 && in[2].shape() != Shape{count})
                throw Error(code::ShapeMismatch, "p needs one number for each of the {} items", count)
                    .blaming(axisOf("p", 0));
            Draws draws(key, 0);
            std::vector<double> sums(count);
            for (Index i = 0; i < count; ++i)
                sums[i] = (i > 0 ? sums[i - 1] : 0) + (in.size() > 2 ? in[2].realAt(i) : 1);
            std::vector<Index> places = shuffledOrder(replaces ? 0 : count, draws);
            while (std::ssize(places) < wanted)
                places.push_back(drawWeighted(sums, draws));
            return array::takenAlong(in[0], 0, std::span(places).first(wanted))
                .reshaped(in[1].shape() + in[0].shape().slice(1));
        },
        array::moving);
}

Value shuffleInPlace(Call& call) {
    if (call[0].is(Value::Kind::List))
        return call.use("random.shuffle", {call[0]});
    if (!call[0].is(Value::Kind::Array))
        throw Error(code::InvalidArgument, "shuffle needs a list or an array, not {}", call[0].description())
            .blaming(valueOf(0));
    return call.use("ndarray.__setitem__", {call[0], Value::ellipsis(), Value::array(permutation(call).symbol())});
}

} // namespace

void defineNumPyRandom(const Definer& define) {
    const auto add = [&](std::string_view names, std::string parameters, std::string_view help, TraceFunction trace) {
        const std::string functions = namesUnder("np.random.", names);
        define.function(functions, std::move(parameters), help, numpy::byNumPy(std::move(trace)));
        define.function(namesUnder("RandomState.", names), "self, *args, **kwargs", help,
                        [op = functions.substr(0, functions.find(' '))](Call& call) {
                            return call.use(op, python::forwarded(call));
                        });
    };
    add("random random_sample", "size=None, dtype=None", "Numbers from 0 up to 1.", [](Call& call) {
        return plainIfSingle(drawUnits(call, call["size"]).cast(numpy::dtypeIn(call, "dtype", DType::Float64)));
    });
    add("rand", "*sizes", "Numbers from 0 up to 1.",
        [](Call& call) { return plainIfSingle(drawUnits(call, call[0])); });
    add("randn", "*sizes", "Numbers from the standard normal distribution.",
        [](Call& call) { return plainIfSingle(drawNormals(call, call[0])); });
    add("standard_normal", "size=None", "Numbers from the standard normal distribution.",
        [](Call& call) { return plainIfSingle(drawNormals(call, call[0])); });
    add("uniform", "low=0.0, high=1.0, size=None", "Numbers from low up to high.", [](Call& call) {
        const Term range = floats(call, "high") - floats(call, "low");
        return plainIfSingle(drawUnits(call, sizeFor(call, range)) * range + floats(call, "low"));
    });
    add("normal", "loc=0.0, scale=1.0, size=None", "Numbers from a normal distribution.", [](Call& call) {
        const Term mean = floats(call, "loc"), scale = floats(call, "scale");
        return plainIfSingle(drawNormals(call, sizeFor(call, mean + scale)) * scale + mean);
    });
    add("beta", "a, b, size=None", "Numbers from a beta distribution.", [](Call& call) {
        return plainIfSingle(drawArray(call, call["size"], [a = call.real("a"), b = call.real("b")](Draws& draws) {
            const double share = drawGamma(a, draws);
            return share / (share + drawGamma(b, draws));
        }));
    });
    add("randint integers", "low, high=None, size=None, dtype=None", "Whole numbers from low up to, but without, high.",
        integers);
    add("permutation", "x", "The rows, or a range, in a random order.", permutation);
    add("choice", "a, size=None, replace=True, p=None", "Draws from an array or a range.", choice);
    add("shuffle", "x", "Puts a list or an array in a random order.", shuffleInPlace);
    define.tolerant("np.random.default_rng np.random.RandomState", "seed=None",
                    "An object with the functions of np.random. The run's seed decides.",
                    [](Call&) { return Fields::make("RandomState", {}); });
}

} // namespace shapescope
