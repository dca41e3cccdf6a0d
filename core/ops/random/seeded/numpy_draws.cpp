#include "core/ops/array/strided.h"
#include "core/ops/numpy/numpy_ops.h"
#include "core/ops/random/seeded/samplers.h"

#include <cmath>
#include <numeric>

// The draws of np.random, RandomState and Generator. They happen while tracing, so that in a mapped function every
// element gets the same numbers.

namespace shapescope::seeded {
namespace {

using numpy::arrayOf;
using NumPyDraw = std::function<Value(Call&, Stream&)>;

Term floatsIn(Call& call, const ParameterRef& parameter) {
    return arrayOf(call, parameter).cast(DType::Float64);
}

Symbol sizesFor(Call& call, const Value& size) {
    return numpy::sizesIn(call, size.isNone() ? Value::tuple({}) : size, 0);
}

/// Without a size, a distribution gives a number for each item of its parameters.
Value sizeFor(Call& call, const Term& parameters) {
    return call.has("size") ? call["size"] : parameters.apply("tf.shape");
}

/// NumPy gives a single number as a Python value.
Value plainIfSingle(const Term& result) {
    return result.symbol().rank() == 0 && result.symbol().isConstant() ? plainValue(Value::array(result.symbol()))
                                                                       : result;
}

Term drawReals(Call& call, Stream& stream, const Value& size, const std::function<double(BitGenerator&)>& draw) {
    const Symbol sizes = sizesFor(call, size);
    const auto kernel = [draw](Frame& in, BitGenerator& bits) {
        Tensor result = Tensor::allocate(DType::Float64, array::shapeIn(in[0], 0));
        std::generate_n(result.mutableData<double>(), result.size(), [&] { return draw(bits); });
        return std::vector{result};
    };
    return {call, stream.draw(call, {sizes}, {{DType::Float64, array::shapeFrom(call, sizes, 0)}}, kernel)[0]};
}

Term drawUnits(Call& call, Stream& stream, const Value& size) {
    return drawReals(call, stream, size, &BitGenerator::nextUnit);
}

Term drawNormals(Call& call, Stream& stream, const Value& size) {
    return drawReals(call, stream, size,
                     [flavour = stream.flavour()](auto& bits) { return standardNormal(bits, flavour); });
}

/// The draw that follows has NumPy's distribution but not its numbers, which only an unseeded stream may give.
void departFromNumPy(Call& call, Stream& stream) {
    stream.invalidate(call.tracer(), {call.site().span, "NumPy's numbers for this seeded draw cannot be reproduced"});
}

bool wantsFloat32(Call& call) {
    const DType dtype = numpy::dtypeIn(call, "dtype", DType::Float64);
    if (dtype != DType::Float32 && dtype != DType::Float64)
        throw Error(code::DTypeNotAllowed, "{} gives float32 or float64, not {}", call.title(), nameOf(dtype))
            .blaming(valueOf("dtype"));
    return dtype == DType::Float32;
}

Value generatorUnits(Call& call, Stream& stream) {
    if (!wantsFloat32(call))
        return plainIfSingle(drawUnits(call, stream, call["size"]));
    const auto narrowUnit = [](BitGenerator& bits) { return (bits.next32() >> 8) * 0x1p-24; };
    return plainIfSingle(drawReals(call, stream, call["size"], narrowUnit).cast(DType::Float32));
}

Value generatorNormals(Call& call, Stream& stream) {
    if (wantsFloat32(call))
        departFromNumPy(call, stream);
    return plainIfSingle(
        drawNormals(call, stream, call["size"]).cast(wantsFloat32(call) ? DType::Float32 : DType::Float64));
}

Value uniformReals(Call& call, Stream& stream) {
    const Term range = floatsIn(call, "high") - floatsIn(call, "low");
    return plainIfSingle(drawUnits(call, stream, sizeFor(call, range)) * range + floatsIn(call, "low"));
}

Value normalReals(Call& call, Stream& stream) {
    const Term mean = floatsIn(call, "loc"), scale = floatsIn(call, "scale");
    return plainIfSingle(drawNormals(call, stream, sizeFor(call, mean + scale)) * scale + mean);
}

Value betaReals(Call& call, Stream& stream) {
    if (arrayOf(call, "a").symbol().rank() != 0 || arrayOf(call, "b").symbol().rank() != 0)
        throw unsupported("beta with arrays as its parameters");
    const double a = call.real("a"), b = call.real("b");
    if (!(a > 0 && b > 0))
        throw Error(code::InvalidArgument, "beta needs a and b above 0").blaming(valueOf(a > 0 ? "b" : "a"));
    if (!isBetaExact(a, b, stream.flavour()))
        departFromNumPy(call, stream);
    return plainIfSingle(drawReals(call, stream, call["size"], [a, b, flavour = stream.flavour()](auto& bits) {
        return beta(a, b, bits, flavour);
    }));
}

Value wholeNumbers(Call& call, Stream& stream) {
    const Flavour flavour = stream.flavour();
    const DType dtype = numpy::dtypeIn(call, "dtype", DType::Int64);
    if (!isInteger(dtype) && dtype != DType::Bool)
        throw Error(code::DTypeNotAllowed, "{} gives whole numbers, not {}", call.title(), nameOf(dtype))
            .blaming(valueOf("dtype"));
    const Term limit = arrayOf(call, call.has("high") ? "high" : "low").cast(DType::Int64);
    const Term low = call.has("high") ? arrayOf(call, "low").cast(DType::Int64) : limit * 0;
    const Term high = flavour == Flavour::Generator && call.flag("endpoint") ? limit : limit - 1;
    const Symbol sizes = sizesFor(call, sizeFor(call, low + high));
    const auto kernel = [flavour, dtype, title = call.title()](Frame& in, BitGenerator& bits) {
        Tensor result = Tensor::allocate(DType::Int64, array::shapeIn(in[0], 0));
        BoundedIntegers integers(bits, flavour, dtype == DType::Bool ? 1 : static_cast<int>(itemSize(dtype)) * 8);
        for (Index i = 0; i < result.size(); ++i) {
            const Index least = in[1].data<Index>()[i % in[1].size()], most = in[2].data<Index>()[i % in[2].size()];
            if (least > most || static_cast<double>(least) < lowestOf(dtype) ||
                static_cast<double>(most) > highestOf(dtype))
                throw Error(code::InvalidArgument, "{} needs low to be below high, and both to fit {}", title,
                            nameOf(dtype))
                    .blaming(valueOf("high"))
                    .blaming(valueOf("low"));
            result.mutableData<Index>()[i] = least + static_cast<Index>(integers.upTo(most - least));
        }
        return std::vector{castTo(result, dtype)};
    };
    const auto forEach = [&](const Term& bound) {
        return (bound.symbol().rank() == 0 ? bound : bound.apply("tf.broadcast_to", {sizes})).symbol();
    };
    const Term result(call, stream.draw(call, {sizes, forEach(low), forEach(high)},
                                        {{dtype, array::shapeFrom(call, sizes, 0)}}, kernel)[0]);
    return flavour == Flavour::RandomState && !call.has("dtype") ? plainIfSingle(result) : result;
}

Value permutedRows(Call& call, Stream& stream) {
    const Value items = numpy::asNdarray(call, "x");
    if (items.symbol().rank() == 0)
        return drawPermutation(call, stream, Term(call, items).cast(DType::Int64).symbol());
    return rowsAt(call, items, drawPermutation(call, stream, lengthOf(call, items)));
}

Value shuffleInPlace(Call& call, Stream& stream) {
    const Value& items = call["x"];
    if (items.is(Value::Kind::List)) {
        const Values before = items.items();
        std::ranges::transform(permutationOf(std::ssize(before), *stream.drawNow()), items.items().begin(),
                               [&](Index position) { return before[position]; });
        return {};
    }
    if (!items.is(Value::Kind::Array) || items.symbol().rank() == 0)
        throw Error(code::InvalidArgument, "shuffle needs a list or an array, not {}", items.description())
            .blaming(valueOf("x"));
    items.array().assign(call, permutedRows(call, stream).symbol());
    return {};
}

std::vector<double> checkedWeights(const Tensor& given, Index count, Index distinct) {
    if (given.shape() != Shape{count})
        throw Error(code::ShapeMismatch, "p needs one number for each of the {} items", count).blaming(axisOf("p", 0));
    const std::span<const double> weights = given.values<double>();
    // NumPy's tolerance for float32, which is the wider one.
    if (!(std::abs(std::accumulate(weights.begin(), weights.end(), 0.0) - 1) < 3.5e-4) || std::ranges::min(weights) < 0)
        throw Error(code::InvalidArgument, "p needs numbers from 0 on that add up to 1").blaming(valueOf("p"));
    if (count - std::ranges::count(weights, 0) < distinct)
        throw Error(code::InvalidArgument, "p gives fewer than {} items a chance", distinct).blaming(valueOf("p"));
    return {weights.begin(), weights.end()};
}

Value chosenRows(Call& call, Stream& stream) {
    const Value items = numpy::asNdarray(call, "a");
    const bool isCount = items.symbol().rank() == 0;
    const Symbol sizes = sizesFor(call, call["size"]);
    std::vector inputs{sizes, isCount ? Term(call, items).cast(DType::Int64).symbol() : lengthOf(call, items)};
    if (call.has("p"))
        inputs.push_back(floatsIn(call, "p").symbol());
    const auto kernel = [replaces = call.flag("replace"), isWeighted = call.has("p"),
                         flavour = stream.flavour()](Frame& in, BitGenerator& bits) {
        const Shape shape = array::shapeIn(in[0], "size");
        const Index count = in[1].integerAt(), wanted = checkedByteSize(DType::Int64, shape) / sizeof(Index);
        if (count < 0 || (wanted > count && (!replaces || count == 0)))
            throw Error(code::InvalidArgument, "choice cannot take {} items from {}", wanted, count)
                .blaming(valueOf("size"));
        const auto weights = isWeighted ? checkedWeights(in[2], count, replaces ? 0 : wanted) : std::vector<double>();
        return std::vector{Tensor::vector(choiceOf(count, wanted, replaces, weights, bits, flavour)).reshaped(shape)};
    };
    const Symbol positions =
        stream.draw(call, inputs, {{DType::Int64, array::shapeFrom(call, sizes, "size")}}, kernel)[0];
    if (isCount)
        return plainIfSingle({call, positions});
    // One row would be a view.
    const Value chosen = rowsAt(call, items, positions);
    return chosen.hasSymbol() ? chosen.symbol() : chosen;
}

} // namespace

void defineNumPyDraws(const Definer& define) {
    // np.random has the methods of RandomState as functions.
    const auto add = [&](OpKind kind, std::string_view owners, std::string_view names, const std::string& parameters,
                         std::string_view help, const NumPyDraw& draw) {
        const auto trace =
            numpy::byNumPy([draw](Call& call) { return draw(call, *Stream::of(call, Flavour::RandomState)); });
        const Definer drawing = define.as(kind, Trait::Eager);
        if (owners.starts_with("RandomState."))
            drawing.function(namesUnder("np.random.", names), parameters, help, trace);
        drawing.function(namesUnder(owners, names), "self, " + parameters, help, trace);
    };
    using enum OpKind;
    constexpr std::string_view legacy = "RandomState.", modern = "Generator.", both = "RandomState. Generator.";
    constexpr std::string_view unitsHelp = "Numbers from 0 up to 1.",
                               normalHelp = "Numbers from the standard normal distribution.",
                               wholeHelp = "Whole numbers from low up to, but without, high.";
    const NumPyDraw units = [](Call& call, Stream& stream) {
        return plainIfSingle(drawUnits(call, stream, call["size"]));
    };
    const NumPyDraw normals = [](Call& call, Stream& stream) {
        return plainIfSingle(drawNormals(call, stream, call["size"]));
    };
    add(Uniform, legacy, "random random_sample ranf sample", "size=None", unitsHelp, units);
    add(Uniform, legacy, "rand", "*size", unitsHelp, units);
    add(Uniform, modern, "random", "size=None, dtype=None", unitsHelp, generatorUnits);
    add(Normal, legacy, "standard_normal", "size=None", normalHelp, normals);
    add(Normal, legacy, "randn", "*size", normalHelp, normals);
    add(Normal, modern, "standard_normal", "size=None, dtype=None", normalHelp, generatorNormals);
    add(Uniform, legacy, "randint", "low, high=None, size=None, dtype=None", wholeHelp, wholeNumbers);
    add(Uniform, modern, "integers", "low, high=None, size=None, dtype=None, endpoint=False", wholeHelp, wholeNumbers);
    add(Uniform, both, "uniform", "low=0.0, high=1.0, size=None", "Numbers from low up to high.", uniformReals);
    add(Normal, both, "normal", "loc=0.0, scale=1.0, size=None", "Numbers from a normal distribution.", normalReals);
    add(Draw, both, "beta", "a, b, size=None", "Numbers from a beta distribution.", betaReals);
    add(Permute, both, "permutation", "x", "The rows, or a range, in a random order.", permutedRows);
    add(Permute, both, "shuffle", "x", "Puts a list or an array in a random order.", shuffleInPlace);
    add(Draw, both, "choice", "a, size=None, replace=True, p=None", "Draws from an array or a range.", chosenRows);
}

} // namespace shapescope::seeded
