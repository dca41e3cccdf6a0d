#include "core/ops/common/dtypes.h"
#include "core/ops/math/math_ops.h"
#include "core/ops/math/reduce.h"

// Ops that walk along one axis: argmax and running totals.

namespace shapescope::math {
namespace {

int axisIn(const Tensor& axis, int rank) {
    requireRank("axis", axis, 0);
    return checkedAxis(axis.integerAt(), rank, "axis", 0);
}

Tensor placesOfExtremes(const Tensor& given, int axis, bool isMax) {
    const Lanes lanes(given.shape(), axis);
    if (lanes.length == 0)
        throw Error(code::EmptyInput, "The axis {} of the shape {} is empty, so it has no {} item", axis,
                    given.shape().text(), isMax ? "largest" : "smallest")
            .blaming(axisOf(0, axis));
    const Tensor x = castTo(given, wideOf(given.dtype()));
    Tensor places = Tensor::allocate(DType::Int64, x.shape().removed(axis));
    visitWide(x.dtype(), [&]<typename T>(T) {
        for (Index lane = 0; lane < lanes.count(); ++lane) {
            const T* items = x.data<T>() + lanes.start(lane);
            Index best = 0;
            for (Index i = 1; i < lanes.length; ++i) {
                const T item = items[i * lanes.step], record = items[best * lanes.step];
                best = (isMax ? item > record : item < record) ? i : best;
            }
            places.mutableData<Index>()[lane] = best;
        }
    });
    return places;
}

Value argExtreme(Call& call, bool isMax) {
    const Symbol x = dtypes::ordered.tensor(call, "input");
    const Symbol axis = call.has("axis") ? call.indexTensor("axis") : call.constant(Tensor::scalar(0));
    const DType dtype = call.dtype("output_type");
    if (dtype != DType::Int32 && dtype != DType::Int64 && !(isMax && isInteger(dtype) && itemSize(dtype) == 2))
        throw Error(code::DTypeNotAllowed, "output_type is int32 or int64, not {}", nameOf(dtype))
            .blaming(valueOf("output_type"));
    call.requireRank("axis", axis, 0);
    StaticShape shape = x.shape();
    if (x.rank() == 0 || x.rank() == 1)
        shape = {};
    else if (x.rank() > 1)
        shape = axis.constant() ? shape.removed(axisIn(*axis.constant(), x.rank())) : StaticShape::ofRank(x.rank() - 1);
    return call.emit({x, axis}, {dtype, shape}, [=](Frame& in) {
        return castTo(placesOfExtremes(in[0], axisIn(in[1], in[0].rank()), isMax), dtype);
    });
}

Value runningTotal(Call& call, bool multiplies) {
    const Symbol x = dtypes::numbers.tensor(call, "x"), axis = call.indexTensor("axis");
    const bool exclusive = call.flag("exclusive"), reverse = call.flag("reverse");
    return call.emit({x, axis}, {x.dtype(), x.shape()}, [=](Frame& in) {
        const Lanes lanes(in[0].shape(), axisIn(in[1], in[0].rank()));
        const Tensor items = castTo(in[0], wideOf(in[0].dtype()));
        Tensor totals = Tensor::allocate(items.dtype(), items.shape());
        visitWide(items.dtype(), [&]<typename T>(T) {
            for (Index lane = 0; lane < lanes.count(); ++lane) {
                auto total = wrapping(T(multiplies));
                for (Index i = 0, start = lanes.start(lane); i < lanes.length; ++i) {
                    const Index at = start + (reverse ? lanes.length - 1 - i : i) * lanes.step;
                    const auto before = total, item = wrapping(items.data<T>()[at]);
                    total = multiplies ? total * item : total + item;
                    totals.mutableData<T>()[at] = exclusive ? before : total;
                }
            }
        });
        return castTo(totals, in[0].dtype());
    });
}

} // namespace

void defineScans(const Definer& define) {
    for (const bool isMax : {true, false}) {
        const std::string name = isMax ? "argmax" : "argmin";
        const std::string_view help =
            isMax ? "Where the largest item lies along an axis." : "Where the smallest item lies along an axis.";
        define.as(OpKind::ArgMax)
            .function(namesUnder("tf. tf.math.", name), "input, axis=None, output_type=tf.int64, name=None", help,
                      [isMax](Call& call) { return argExtreme(call, isMax); });
        define.as(OpKind::ArgMax)
            .function(namesUnder("tf.compat.v1. tf.compat.v1.math.", name),
                      "input, axis=None, name=None, dimension=None, output_type=tf.int64", help, [name](Call& call) {
                          return call.use("tf." + name, {call[0], call[call.has("axis") ? "axis" : "dimension"],
                                                         call["output_type"]});
                      });
    }
    constexpr auto parameters = "x, axis=0, exclusive=False, reverse=False, name=None";
    define.function("tf.cumsum tf.math.cumsum", parameters, "Running sums along an axis.",
                    [](Call& call) { return runningTotal(call, false); });
    define.function("tf.math.cumprod tf.compat.v1.cumprod", parameters, "Running products along an axis.",
                    [](Call& call) { return runningTotal(call, true); });
}

} // namespace shapescope::math
