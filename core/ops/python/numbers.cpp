#include "core/ops/python/support.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

// int, float and their kin, and the module math.

namespace shapescope::python {
namespace {

Value wholeNumber(double number) {
    if (!(std::abs(number) < 0x1p63))
        throw unsupported("An integer of more than 64 bits");
    return static_cast<Index>(number);
}

template <typename Number>
Value parsed(const std::string& text) {
    std::string_view digits = trimmed(text);
    digits.remove_prefix(digits.starts_with('+'));
    Number number{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error == std::errc::result_out_of_range)
        throw unsupported("A number of more than 64 bits");
    if (error != std::errc() || end != digits.end())
        throw Error(code::PythonError, "{} is not {}", excerpt(text),
                    std::is_integral_v<Number> ? "an integer" : "a number")
            .blaming(valueOf(0));
    return number;
}

Value inBase(const std::string& text, Index base) {
    Index number = 0;
    const char* end = text.data() + text.size();
    if (base < 2 || base > 36 ||
        std::from_chars(text.data(), end, number, static_cast<int>(base)) != std::from_chars_result{end, {}})
        throw unsupported("Reading " + excerpt(text) + " in that base");
    return number;
}

Value converted(Call& call, DType dtype) {
    const Value& value = call[0];
    if (interpreterOf(call).isConverted(value))
        return call.use(value.symbol().dtype() == DType::String ? "tf.strings.to_number" : "tf.cast", {value, dtype});
    const Value plain = plainValue(value);
    if (plain.isText())
        return dtype == DType::Int32 ? parsed<Index>(plain.text()) : parsed<double>(plain.text());
    if (dtype == DType::Float32)
        return call.real(0);
    return plain.isInteger() || plain.isNone() ? Value(call.integer(0)) : wholeNumber(call.real(0));
}

Value rounded(Call& call) {
    const Value number = plainValue(call[0]);
    if (!call.has("ndigits"))
        return number.isInteger() ? number : wholeNumber(std::nearbyint(call.real(0)));
    const Index digits = call.integer("ndigits");
    if (digits < 0 || digits > 300)
        throw unsupported("Rounding to that many digits");
    return number.isInteger() ? number : parsed<double>(fmt::format("{:.{}f}", call.real(0), digits));
}

void defineMath(const Definer& define) {
    using Function = double (*)(double);
    for (const auto& [name, function] : {std::pair<const char*, Function>("math.sqrt", std::sqrt),
                                         {"math.exp", std::exp},
                                         {"math.log2", std::log2},
                                         {"math.log10", std::log10},
                                         {"math.sin", std::sin},
                                         {"math.cos", std::cos},
                                         {"math.tan", std::tan},
                                         {"math.atan", std::atan},
                                         {"math.tanh", std::tanh},
                                         {"math.fabs", std::fabs},
                                         {"math.radians", [](double x) { return x * (std::numbers::pi / 180); }},
                                         {"math.degrees", [](double x) { return x * (180 / std::numbers::pi); }}})
        define.function(name, "x", "The function of that name, for one Python number.",
                        [function = function](Call& call) { return function(call.real(0)); });
    for (const auto& [name, function] : {std::pair<const char*, Function>("math.floor", std::floor),
                                         {"math.ceil", std::ceil},
                                         {"math.trunc", std::trunc}})
        define.function(name, "x", "A Python number made whole.",
                        [function = function](Call& call) { return wholeNumber(function(call.real(0))); });
    define.function("math.log", "x, base=None", "The logarithm.",
                    [](Call& call) { return std::log(call.real(0)) / (call.has(1) ? std::log(call.real(1)) : 1); });
    define.function("math.gcd", "a, b", "The greatest common divisor.",
                    [](Call& call) { return std::gcd(call.integer(0), call.integer(1)); });
    define.function("math.pow", "x, y", "A power, as a float.",
                    [](Call& call) { return std::pow(call.real(0), call.real(1)); });
    define.function("math.isnan", "x", "Whether it is not a number.",
                    [](Call& call) { return std::isnan(call.real(0)); });
    define.function("math.prod", "iterable", "The items multiplied.", [](Call& call) {
        Value product = 1;
        for (const Value& item : itemsOf(call, call[0]))
            product = stateOf(call).binary(syntax::BinaryOperator::Multiply, product, item, call.site());
        return product;
    });
    using Limits = std::numeric_limits<double>;
    for (const auto& [names, number] : {std::pair("math.pi np.pi", std::numbers::pi),
                                        {"math.e np.e", std::numbers::e},
                                        {"math.inf np.inf", Limits::infinity()},
                                        {"math.nan np.nan", Limits::quiet_NaN()}})
        define.constant(names, "The number of that name.", [number = number](Call&) { return number; });
}

} // namespace

void defineNumbers(const Definer& define) {
    define.function("int", "x=0, base=10", "A Python integer, or a tensor cast to int32.", [](Call& call) {
        return call.wasPassed("base") ? inBase(call.text(0), call.integer("base")) : converted(call, DType::Int32);
    });
    define.function("float", "x=0.0", "A Python float, or a tensor cast to float32.",
                    [](Call& call) { return converted(call, DType::Float32); });
    define.function("round", "number, ndigits=None", "The nearest whole number, or the nearest with some digits.",
                    rounded);
    define.function("abs", "x", "A number without its sign.", [](Call& call) -> Value {
        if (call[0].hasSymbol())
            return call.use(call[0].is(Kind::Array) ? "np.abs" : "tf.abs", {call[0]});
        return call[0].isInteger() ? Value(std::abs(call.integer(0))) : Value(std::abs(call.real(0)));
    });
    using enum syntax::BinaryOperator;
    define.function("pow", "base, exp", "A power.", [](Call& call) {
        return stateOf(call).binary(Power, call.argument(0), call.argument(1), call.site());
    });
    define.function("divmod", "x, y", "The quotient and the remainder.", [](Call& call) {
        return Value::tuple({stateOf(call).binary(FloorDivide, call.argument(0), call.argument(1), call.site()),
                             stateOf(call).binary(Modulo, call.argument(0), call.argument(1), call.site())});
    });
    defineMath(define);
}

} // namespace shapescope::python
