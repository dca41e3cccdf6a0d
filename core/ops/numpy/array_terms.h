#pragma once

#include "core/ops/common/term.h"
#include "core/trace/definer.h"
#include "core/trace/tracer.h"

// For NumPy's functions, which are written in terms of TensorFlow's.

namespace shapescope::numpy {

/// Computes at once, even inside a traced function, and gives an array for a tensor.
inline TraceFunction byNumPy(TraceFunction trace) {
    return [trace = std::move(trace)](Call& call) {
        const auto eager = Tracer::Scope::eager(call.tracer());
        const Value result = trace(call);
        return result.is(Value::Kind::Tensor) ? Value::array(result.symbol()) : result;
    };
}

/// The argument as np.asarray reads it.
inline Term arrayOf(Call& call, const ParameterRef& parameter) {
    return {call, call.convert(call.use("np.asarray", {call[parameter]}), parameter)};
}

inline Term flattened(const Term& x) {
    return x.apply("tf.reshape", {Value::list(Values{-1})});
}

/// NumPy's dtype for a result that is computed from both.
DType promoted(DType first, DType second);

} // namespace shapescope::numpy
