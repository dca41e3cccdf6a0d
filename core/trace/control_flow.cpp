#include "core/trace/control_flow.h"

#include "core/trace/carrying.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

#include <algorithm>

namespace shapescope {

bool canBeTensor(const Value& leaf) {
    return leaf.hasSymbol() || leaf.isNumber() || leaf.isText() || leaf.is(Value::Kind::Shape) || leaf.as<Carrier>();
}

Symbol carried(Call& call, const Value& leaf) {
    if (const auto carrier = leaf.as<Carrier>())
        return carrier->cargo();
    return leaf.is(Value::Kind::Tensor) ? leaf.symbol() : toSymbol(call, leaf);
}

Value unloaded(const Value& nest, std::vector<Symbol>::const_iterator& next) {
    Values leaves = leavesOf(nest);
    for (Value& leaf : leaves) {
        if (const auto carrier = leaf.as<Carrier>())
            leaf = carrier->withCargo(*next++);
        else if (canBeTensor(leaf))
            leaf = *next++;
    }
    return withLeaves(nest, leaves);
}

void setOutputs(Frame& frame, std::vector<Tensor>& values) {
    for (std::size_t i = 0; i < values.size(); ++i)
        frame.set(static_cast<int>(i), std::move(values[i]));
}

Symbol neverRead(Call& call, const TensorType& type) {
    return call.emit({}, type, [](Frame&) { return Tensor(); }, {.effect = Effect::Deferred, .keepsHalves = true});
}

Effect effectOf(const std::vector<FunctionPtr>& functions) {
    // Never computed ahead: a loop may be endless, and TensorFlow does not see through these nodes either.
    Effect effect = Effect::Deferred;
    for (const FunctionPtr& function : functions)
        effect = std::max(effect, function->effect());
    return effect;
}

bool conditionHolds(const Tensor& condition) {
    if (condition.size() != 1)
        throw Error(code::RankMismatch, "A condition must be one true or false, but this one has the shape {}",
                    condition.shape().text())
            .helping("Use tf.reduce_all or tf.reduce_any for one answer, or tf.where to choose item by item")
            .blaming(rankOf(0));
    return condition.dtype() == DType::String ? !condition.stringAt().empty() : condition.realAt() != 0;
}

} // namespace shapescope
