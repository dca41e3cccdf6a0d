#include "core/trace/construct.h"

#include "core/base/text.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/tracer.h"

namespace shapescope {

Value traceConstruct(Tracer& tracer, std::string name, std::string parameters, const Arguments& arguments,
                     const Span& span, TraceFunction trace) {
    const Op op{
        .name = std::move(name), .parameters = std::move(parameters), .trace = std::move(trace), .takesOpaque = true};
    return tracer.call(op, arguments, {span, span});
}

Value withoutData(Tracer& tracer, const TensorType& type, const Span& span) {
    const Error missing =
        Error(code::NeedsInput, "Only the type of {} is known", excerpt(python::questionName(span.text())))
            .helping("Give data in its place, such as np.load('file.npy')");
    return traceConstruct(tracer, "stand-in", "", {}, span, [&](Call& call) {
        const Symbol symbol = call.emit({}, type, [missing](Frame&) -> Tensor { throw missing; }, {Effect::Deferred});
        return call.isEager() && type.isDense() ? Value::array(symbol) : symbol;
    });
}

} // namespace shapescope
