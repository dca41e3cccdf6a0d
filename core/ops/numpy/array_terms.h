#pragma once

#include "core/ops/common/term.h"
#include "core/trace/arrays/array.h"
#include "core/trace/definer.h"
#include "core/trace/tracer.h"

// For NumPy's functions, which are written in terms of TensorFlow's.

namespace shapescope::numpy {

/// Computes at once, even inside a traced function, and gives a new array for a tensor.
TraceFunction byNumPy(TraceFunction trace);
/// The same, for a function with a parameter `out`: an array that takes the result, and is then given in its place.
TraceFunction withOut(TraceFunction trace);

/// The argument itself if it is an array, or else a new one, as np.asarray gives.
Value asNdarray(Call& call, const ParameterRef& parameter);
/// The present items of the argument, as np.asarray reads it.
Term arrayOf(Call& call, const ParameterRef& parameter);
/// A new array, which may be changed even if it has no axes.
Value newArray(const Symbol& items, bool isOrderKnown = true);

inline Term flattened(const Term& x) {
    return x.apply("tf.reshape", {Value::list(Values{-1})});
}

/// NumPy's dtype for a result that is computed from both.
DType promoted(DType first, DType second);

} // namespace shapescope::numpy
