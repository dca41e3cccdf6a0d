#include "core/trace/mutable.h"

#include "core/trace/tracer.h"

namespace shapescope {

void UnknownValues::operator()(Frame& /*frame*/) const {
    throw Error(code::Unsupported, cause.reason);
}

Symbol unknownTensor(Tracer& tracer, TensorType type, const Opaque& cause) {
    Graph* root = tracer.graph().get();
    while (root->parent())
        root = root->parent().get();
    // Its numbers need not be those of the value whose type it has.
    type.definition = 0;
    if (type.meaning && type.meaning->classNames)
        type.meaning = std::make_shared<Meaning>(Meaning{type.meaning->role, type.meaning->name});
    const auto step = std::make_shared<Step>(Step{.op = "python", .span = cause.span, .name = cause.span});
    return root->add({.kernel = UnknownValues{cause}, .effect = Effect::Deferred, .step = step}, {},
                     {std::move(type)})[0];
}

bool isLocalToFunction(const Symbol& symbol) {
    return !symbol.isEager() && symbol.data().graph->parent();
}

} // namespace shapescope
