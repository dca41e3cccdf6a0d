#include "core/ops/common/term.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/math_ops.h"
#include "core/ops/math/reduce.h"

#include <numbers>

namespace shapescope::math {
namespace {

double softplus(double x) {
    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

Symbol emitCurve(Call& call, const Symbol& x, std::function<double(double)> curve) {
    return call.emit({x}, {x.dtype(), x.shape()}, onFloats(std::move(curve)));
}

Value softmax(Call& call, bool givesLogs) {
    const Symbol x = dtypes::floats.tensor(call, "logits");
    call.requireRank("logits", x, 1, -1);
    const Index axis = call.optionalInteger("axis").value_or(-1);
    if (x.shape().hasRank())
        checkedAxis(axis, x.rank(), "axis", "logits");
    else if (axis != -1)
        throw Error(code::UnknownRank, "{} needs to know the rank of logits for any axis but -1", call.title())
            .blaming(rankOf("logits"));
    return call.emit({x}, {x.dtype(), x.shape()}, [=](Frame& in) {
        const Lanes lanes(in[0].shape(), checkedAxis(axis, in[0].rank(), "axis", "logits"));
        const Tensor logits = castTo(in[0], DType::Float64);
        Tensor result = Tensor::allocate(DType::Float64, logits.shape());
        const auto* items = logits.data<double>();
        auto* out = result.mutableData<double>();
        for (Index lane = 0; lane < lanes.count(); ++lane) {
            const Index start = lanes.start(lane), end = start + lanes.length * lanes.step;
            double peak = -std::numeric_limits<double>::infinity(), sum = 0;
            for (Index i = start; i < end; i += lanes.step)
                peak = larger(peak, items[i]);
            for (Index i = start; i < end; i += lanes.step)
                sum += out[i] = std::exp(items[i] - peak);
            const double logOfSum = givesLogs ? std::log(sum) : 0;
            for (Index i = start; i < end; i += lanes.step)
                out[i] = givesLogs ? items[i] - peak - logOfSum : out[i] / sum;
        }
        return castTo(result, in[0].dtype());
    });
}

Value gelu(Call& call) {
    return emitCurve(call, dtypes::floats.tensor(call, 0), [approximates = call.flag("approximate")](double x) {
        using namespace std::numbers;
        return x / 2 *
               (1 + (approximates ? std::tanh(sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x)) : std::erf(x / sqrt2)));
    });
}

} // namespace

void defineActivations(const Definer& define) {
    constexpr auto parameters = "features, name=None";
    const auto curve = [&](std::string_view names, std::string_view help, double (*function)(double)) {
        define.elementwise(names, parameters, help, [function](Call& call) {
            return emitCurve(call, dtypes::floats.tensor(call, 0), function);
        });
    };
    curve("tf.math.softplus tf.nn.softplus", "log(1 + exp(x)).", softplus);
    curve("tf.math.log_sigmoid", "The logarithm of the sigmoid.", [](double x) { return -softplus(-x); });
    curve("tf.nn.softsign tf.math.softsign", "x / (1 + |x|).", [](double x) { return x / (1 + std::abs(x)); });
    curve("tf.nn.elu", "x, or exp(x) - 1 below 0.", [](double x) { return x < 0 ? std::expm1(x) : x; });
    curve("tf.nn.selu", "The scaled exponential linear unit.",
          [](double x) { return 1.0507009873554805 * (x < 0 ? 1.6732632423543772 * std::expm1(x) : x); });
    curve("tf.nn.silu tf.nn.swish", "x times its sigmoid.", [](double x) { return x / (1 + std::exp(-x)); });
    define.elementwise("tf.nn.gelu", "features, approximate=False, name=None", "The Gaussian error linear unit.", gelu);
    define.elementwise("tf.nn.relu", parameters, "x, or 0 below 0.", [](Call& call) {
        return call.use("tf.maximum", {dtypes::reals.tensor(call, 0), 0});
    });
    define.elementwise("tf.nn.relu6", parameters, "x, limited to between 0 and 6.", [](Call& call) {
        return call.use("tf.clip_by_value", {dtypes::reals.tensor(call, 0), 0, 6});
    });
    define.elementwise("tf.nn.leaky_relu", "features, alpha=0.2, name=None", "x, or alpha * x below 0.",
                       [](Call& call) {
                           const Term x(call, dtypes::reals.tensor(call, 0));
                           return emitCurve(call, x.cast(isInteger(x.dtype()) ? DType::Float32 : x.dtype()).symbol(),
                                            [alpha = static_cast<float>(call.real("alpha"))](double item) {
                                                return item > 0 ? item : alpha * item;
                                            });
                       });
    define.as(OpKind::Softmax)
        .function("tf.nn.softmax tf.math.softmax", "logits, axis=None, name=None", "Probabilities from logits.",
                  [](Call& call) { return softmax(call, false); });
    define.function("tf.nn.log_softmax tf.math.log_softmax", "logits, axis=None, name=None",
                    "The logarithms of the softmax.", [](Call& call) { return softmax(call, true); });
}

} // namespace shapescope::math
