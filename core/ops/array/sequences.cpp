#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/ops/math/broadcast.h"
#include "core/tensor/visit.h"

#include <algorithm>
#include <cmath>

// Evenly spaced numbers.

namespace shapescope::array {
namespace {

template <typename T>
Index rangeLength(T start, T limit, T delta) {
    if (delta == 0)
        throw Error(code::InvalidArgument, "range cannot step by 0").blaming(valueOf("delta"));
    if (delta > 0 ? start > limit : start < limit)
        throw Error(code::InvalidArgument, "range never gets from {} to {} in steps of {}", start, limit, delta)
            .blaming(valueOf("limit"))
            .blaming(valueOf("start"))
            .blaming(valueOf("delta"));
    long double length = 0;
    if constexpr (std::is_integral_v<T>)
        length = std::ceil((static_cast<long double>(limit) - start) / delta);
    else
        length = std::ceil(std::abs((limit - start) / delta));
    if (!(length < 0x1p62))
        throw Error(code::InvalidArgument, "range from {} to {} has no end", start, limit).blaming(valueOf("limit"));
    return static_cast<Index>(length);
}

Index rangeLength(const Tensor& start, const Tensor& limit, const Tensor& delta) {
    if (isInteger(start.dtype()))
        return rangeLength(start.integerAt(), limit.integerAt(), delta.integerAt());
    if (start.dtype() == DType::Float64)
        return rangeLength(start.realAt(), limit.realAt(), delta.realAt());
    return rangeLength(static_cast<float>(start.realAt()), static_cast<float>(limit.realAt()),
                       static_cast<float>(delta.realAt()));
}

Tensor rangeKernel(Frame& in) {
    const char* names[] = {"start", "limit", "delta"};
    for (int i = 0; i < 3; ++i)
        if (in[i].size() != 1 || in[i].rank() > 1)
            requireRank(names[i], in[i], 0);
    Tensor result = Tensor::allocate(in[0].dtype(), {rangeLength(in[0], in[1], in[2])});
    visitNumber(result.dtype(), [&]<typename T>(T) {
        const T start = *in[0].data<T>(), delta = *in[2].data<T>();
        for (Index i = 0; i < result.dim(0); ++i)
            result.mutableData<T>()[i] = static_cast<T>(start + i * delta);
    });
    return result;
}

Value range(Call& call) {
    constexpr DType widening[] = {DType::Int32,    DType::Int64,   DType::Float16,
                                  DType::BFloat16, DType::Float32, DType::Float64};
    const bool hasDType = call.has("dtype");
    const char* names[] = {"start", call.has("limit") ? "limit" : "start", "delta"};
    std::vector<Symbol> bounds;
    const DType* widest = widening;
    for (const char* name : names) {
        const Value& value = bounds.empty() && !call.has("limit") ? Value(0) : call[name];
        const Symbol& bound = bounds.emplace_back(call.convert(
            value, name,
            hasDType && !value.is(Value::Kind::Tensor) ? std::optional(call.dtype("dtype")) : std::nullopt));
        widest = std::max(widest, std::ranges::find(widening, hasDType ? call.dtype("dtype") : bound.dtype()));
        call.requireDType(name, bound, widest != std::end(widening), "int32, int64 or floating-point numbers");
        call.requireRank(name, bound, 0, call.isEager() ? 1 : 0);
    }
    for (Symbol& bound : bounds)
        bound = call.apply("tf.cast", {bound, *widest});

    Dim length = decidedBy("the bounds of the range");
    if (std::ranges::all_of(bounds, [](const Symbol& bound) { return bound.constant() && bound.rank() == 0; })) {
        length = rangeLength(*bounds[0].constant(), *bounds[1].constant(), *bounds[2].constant());
    }
    if (constantInteger(bounds[0]) == 0 && constantInteger(bounds[2]) == 1 && bounds[1].data().sizes &&
        bounds[1].rank() == 0)
        length = sizeFrom(bounds[1], "limit");
    return call.emit(bounds, {*widest, {length}}, rangeKernel, {.keepsStaticValue = true});
}

/// The steps lie along a new first axis.
Tensor evenSteps(const Tensor& first, const Tensor& last, Index count) {
    Tensor result = Tensor::allocate(DType::Float64, first.shape().inserted(0, count));
    for (Index item = 0; item < first.size(); ++item) {
        const double start = first.realAt(item), stop = last.realAt(item);
        const double step = (stop - start) / static_cast<double>(std::max<Index>(count - 1, 1));
        for (Index i = 0; i < count; ++i)
            result.mutableData<double>()[i * first.size() + item] =
                i > 0 && i == count - 1 ? stop : start + static_cast<double>(i) * step;
    }
    return result;
}

Value linspace(Call& call) {
    const auto [first, last] = call.matchedTensors("start", "stop");
    const Symbol count = call.indexTensor("num");
    call.requireDType("start", first, isReal(first.dtype()), "numbers");
    call.requireRank("num", count, 0);
    const Broadcasting rule{call.title()};
    const StaticShape ends = rule.shape(first.shape(), last.shape());
    if (ends.rank() != 0 && call.integer("axis") != 0)
        throw unsupported("linspace between vectors along another axis than the first");
    const DType dtype = isInteger(first.dtype()) ? DType::Float64 : first.dtype();
    return call.emit({first, last, count}, {dtype, ends.inserted(0, sizeFrom(count, "num"))}, [dtype, rule](Frame& in) {
        const Shape shape = rule.shape(in[0].shape(), in[1].shape());
        return castTo(evenSteps(broadcast(in[0], shape), broadcast(in[1], shape), integerIn(in[2], "num")), dtype);
    });
}

Value meshgrid(Call& call) {
    const std::string indexing = call.text("indexing");
    if (indexing != "xy" && indexing != "ij")
        throw Error(code::InvalidArgument, "indexing is 'xy' or 'ij', not {}", excerpt(indexing))
            .blaming(valueOf("indexing"));
    const std::vector<Symbol> inputs = call.tensors("args");
    const auto axisFor = [&](std::size_t i) { return indexing == "xy" && inputs.size() > 1 && i < 2 ? 1 - i : i; };
    Values sizes(inputs.size()), grids;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        sizes[axisFor(i)] = call.use("tf.size", {inputs[i]});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        Values line(inputs.size(), 1);
        line[axisFor(i)] = -1;
        grids.push_back(
            call.use("tf.broadcast_to", {call.use("tf.reshape", {inputs[i], Value::list(line)}), Value::list(sizes)}));
    }
    return Value::list(std::move(grids));
}

} // namespace

void defineSequences(const Definer& define) {
    define.as(OpKind::Sequence)
        .function("tf.range", "start, limit=None, delta=1, dtype=None, name='range'",
                  "Numbers from start up to, but without, limit.", range);
    define.as(OpKind::Sequence)
        .function("tf.linspace", "start, stop, num, name=None, axis=0", "Evenly spaced numbers, with both ends.",
                  linspace);
    define.function("tf.meshgrid", "*args, indexing='xy', name=None", "The coordinates of every point of a grid.",
                    meshgrid);
}

} // namespace shapescope::array
