#pragma once

#include "core/trace/registry.h"
#include "core/types/tensor_type.h"

namespace shapescope {

class Tracer;

/// Traces a piece of syntax as if it were a call of an op, so that it has a step in the record.
Value traceConstruct(Tracer& tracer, std::string name, std::string parameters, const Arguments& arguments,
                     const Span& span, TraceFunction trace);
/// A tensor or array of that type, whose data is not at hand.
Value withoutData(Tracer& tracer, const TensorType& type, const Span& span);

} // namespace shapescope
