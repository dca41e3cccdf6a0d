#include "core/ops/numpy/numpy_ops.h"

// Arrays of one value, and of evenly spaced numbers.

namespace shapescope::numpy {
namespace {

Value filledArray(Call& call, const Value& sizes, const Value& filler, DType dtype) {
    const Symbol items = call.apply("tf.broadcast_to", {call.use("np.asarray", {filler, dtype}), sizes});
    return items.rank() == 0 ? newArray(items) : items;
}

Value arange(Call& call) {
    const bool hasStart = call.has("stop");
    const std::vector<Symbol> bounds =
        arraysIn(call, {hasStart ? call["start"] : Value(0), call[hasStart ? "stop" : "start"], call["step"]}, "start");
    const DType own = isFloating(bounds[0].dtype()) ? DType::Float64 : DType::Int64;
    const Term start = Term(call, bounds[0]).cast(own), stop = Term(call, bounds[1]).cast(own),
               step = Term(call, bounds[2]).cast(own);
    const bool descends = step.symbol().constant() && step.symbol().constant()->realAt() < 0;
    return start.apply("tf.range", {stop.apply(descends ? "tf.minimum" : "tf.maximum", {start}), step})
        .cast(dtypeIn(call, "dtype", own));
}

Value linspace(Call& call) {
    const Index count = call.integer("num");
    const Term all =
        arrayOf(call, "start")
            .cast(DType::Float64)
            .apply("tf.linspace", {arrayOf(call, "stop").cast(DType::Float64), count + !call.flag("endpoint")});
    const DType dtype = dtypeIn(call, "dtype", DType::Float64);
    const Term kept = all.apply("Tensor.__getitem__", {Value::slice({}, count, {})});
    return (isInteger(dtype) ? kept.apply("tf.floor") : kept).cast(dtype);
}

} // namespace

void defineCreation(const Definer& define) {
    for (const auto& [name, number] : {std::pair("zeros", 0), {"empty", 0}, {"ones", 1}}) {
        const std::string_view help = number == 0 ? "An array of zeros." : "An array of ones.";
        define.as(OpKind::Fill)
            .function(fmt::format("np.{}", name), "shape, dtype=None, order=None", help,
                      byNumPy([number = number](Call& call) {
                          const DType dtype = dtypeIn(call, "dtype", DType::Float64);
                          return newArray(filledArray(call, sizesIn(call, call[0], 0), number, dtype).symbol(),
                                          !call.has("order") || call.text("order") == "C");
                      }));
        define.as(OpKind::Fill)
            .function(fmt::format("np.{}_like", name), "a, dtype=None", help, byNumPy([number = number](Call& call) {
                          const Term model = arrayOf(call, 0);
                          return filledArray(call, model.apply("tf.shape"), number,
                                             dtypeIn(call, "dtype", model.dtype()));
                      }));
    }
    define.as(OpKind::Fill)
        .function("np.full", "shape, fill_value, dtype=None", "An array of one value.", byNumPy([](Call& call) {
                      return filledArray(call, sizesIn(call, call[0], 0), call[1],
                                         dtypeIn(call, "dtype", arrayOf(call, 1).dtype()));
                  }));
    define.as(OpKind::Fill)
        .function("np.full_like", "a, fill_value, dtype=None", "An array of one value.", byNumPy([](Call& call) {
                      const Term model = arrayOf(call, 0);
                      return filledArray(call, model.apply("tf.shape"), call[1], dtypeIn(call, "dtype", model.dtype()));
                  }));
    define.as(OpKind::Sequence)
        .function("np.arange", "start, stop=None, step=1, dtype=None", "Numbers from start up to, but without, stop.",
                  byNumPy(arange));
    define.as(OpKind::Sequence)
        .function("np.linspace", "start, stop, num=50, endpoint=True, *, dtype=None", "Evenly spaced numbers.",
                  byNumPy(linspace));
    define.function(
        "np.eye np.identity", "N, M=None, *, dtype=None", "An identity matrix.", byNumPy([](Call& call) {
            return call.use("tf.eye", {call["N"], call["M"], Value(), dtypeIn(call, "dtype", DType::Float64)});
        }));
    define.function("np.meshgrid", "*xi, indexing='xy'", "The coordinates of every point of a grid.",
                    byNumPy([](Call& call) {
                        const std::vector<Symbol> lines = arraysIn(call, call["xi"].items(), "xi");
                        Arguments arguments(lines.begin(), lines.end());
                        arguments.emplace_back("indexing", call["indexing"]);
                        return asArrays(call.use("tf.meshgrid", arguments).items());
                    }));
}

} // namespace shapescope::numpy
