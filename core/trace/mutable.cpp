#include "core/trace/mutable.h"

#include "core/trace/tracer.h"

namespace shapescope {

Symbol unknownTensor(Tracer& tracer, TensorType type, const Opaque& cause) {
    Graph* root = tracer.graph().get();
    while (root->parent())
        root = root->parent().get();
    const auto step = std::make_shared<Step>(Step{.op = "python", .span = cause.span, .name = cause.span});
    const auto refuse = [reason = cause.reason](Frame&) { throw Error(code::Unsupported, reason); };
    return root->add({.kernel = refuse, .effect = Effect::Deferred, .step = step}, {}, {std::move(type)})[0];
}

bool isLocalToFunction(const Symbol& symbol) {
    return !symbol.isEager() && symbol.data().graph->parent();
}

} // namespace shapescope
