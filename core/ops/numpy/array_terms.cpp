#include "core/ops/numpy/numpy_ops.h"

namespace shapescope::numpy {
namespace {

bool holdsOnlyRowMajor(const Value& value) {
    if (value.isSequence())
        return std::ranges::all_of(value.items(), holdsOnlyRowMajor);
    return !value.is(Value::Kind::Array) || value.array().isRowMajor();
}

} // namespace

TraceFunction byNumPy(TraceFunction trace) {
    return [trace = std::move(trace)](Call& call) {
        const auto eager = Tracer::Scope::eager(call.tracer());
        Value result = trace(call);
        if (!result.is(Value::Kind::Tensor))
            return result;
        if (result.symbol().rank() == 0)
            return Value::array(result.symbol());
        return newArray(result.symbol(), std::ranges::all_of(call.arguments(), holdsOnlyRowMajor, &Argument::value));
    };
}

TraceFunction withOut(TraceFunction trace) {
    return byNumPy([trace = std::move(trace)](Call& call) -> Value {
        if (!call.has("out"))
            return trace(call);
        const Value& given = call["out"];
        const Value out = given.is(Value::Kind::Tuple) && given.items().size() == 1 ? given.items()[0] : given;
        Array& target = changedArray(call, out, "out");
        const Symbol result = trace(call).symbol();
        requireSameKind(result.dtype(), target.type().dtype, "out");
        store(call, target, Term(call, result).cast(target.type().dtype).symbol(), "out");
        return out;
    });
}

Value asNdarray(Call& call, const ParameterRef& parameter) {
    const Value& given = call[parameter];
    const bool isArray = given.is(Value::Kind::Array) && !given.array().isScalar;
    return isArray ? given : newArray(toArray(call, given, parameter));
}

Term arrayOf(Call& call, const ParameterRef& parameter) {
    return {call, call.convert(toArray(call, call[parameter], parameter), parameter)};
}

Value newArray(const Symbol& items, bool isOrderKnown) {
    Value result = Value::array(items);
    result.array().isScalar = false;
    const auto longAxes = std::ranges::count_if(items.shape().dims(), [](const Dim& dim) { return !dim.is(1); });
    result.array().storage().isOrderKnown = isOrderKnown || (items.rank() >= 0 && longAxes <= 1);
    return result;
}

} // namespace shapescope::numpy
