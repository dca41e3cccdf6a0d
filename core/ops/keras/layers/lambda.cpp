#include "core/ops/keras/layers/layer_call.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"

#include <algorithm>

namespace shapescope::keras {
namespace {

/// Arrays become tensors, and doubles floats.
Value lambdaInputs(const LayerCall& use) {
    const Value& given = use.call[1];
    Values leaves = leavesOf(given);
    if (std::ranges::none_of(leaves, &Value::hasSymbol) && !given.is(Value::Kind::Dict))
        return use.call.anyTensor(1);
    for (Value& leaf : leaves) {
        if (leaf.is(Value::Kind::Array))
            leaf = use.call.convert(leaf, 1);
        if (leaf.hasSymbol() && leaf.symbol().dtype() == DType::Float64 && !use.layer["kwargs"].find("dtype"))
            leaf = use.call.use("tf.cast", {leaf, DType::Float32});
    }
    return withLeaves(given, leaves);
}

/// From `output_shape`, if that is the shape of one tensor. A function states the batch size too.
std::optional<StaticShape> statedOutput(const LayerCall& use, const Value& inputs, const Dim& batch) {
    Value stated = use.layer["output_shape"];
    const bool isFunction = stated.is(Value::Kind::Object);
    if (isFunction) {
        Values shapes = leavesOf(inputs);
        for (Value& leaf : shapes) {
            Values sizes;
            for (const Dim& dim : leaf.hasSymbol() ? leaf.symbol().shape().dims() : std::vector<Dim>())
                sizes.push_back(Value::size(dim));
            leaf = Value::tuple(std::move(sizes));
        }
        stated = use.call.invoke(stated, {withLeaves(inputs, shapes)});
    }
    const auto isSize = [](const Value& size) { return size.isNone() || size.isInteger(); };
    if (!stated.isSequence() || stated.items().empty() || !std::ranges::all_of(stated.items(), isSize))
        return std::nullopt;
    return isFunction ? toStaticShape(stated) : toStaticShape(stated).inserted(0, batch);
}

Value applyLambda(const LayerCall& use) {
    const Value function = use.layer["function"], inputs = lambdaInputs(use), extra = use.layer["arguments"];
    Arguments arguments{inputs};
    for (const auto& [name, value] : extra.is(Value::Kind::Dict) ? extra.entries() : DictEntries())
        arguments.emplace_back(name.isText() ? name.text() : name.repr(), value);
    if (const std::optional<FunctionInfo> info = use.call.tracer().interpreter().describeFunction(function))
        for (const char* name : {"training", "mask"})
            if (std::ranges::find(info->parameters, name) - info->parameters.begin() > 0 &&
                std::ranges::count(info->parameters, name) > std::ranges::count(arguments, name, &Argument::keyword))
                arguments.emplace_back(name, use.call[name]);
    Value result = function.is(Value::Kind::Opaque) ? function : use.call.invoke(function, arguments);

    std::vector<Symbol> tensors;
    for (const Value& leaf : leavesOf(inputs))
        if (leaf.hasSymbol() && leaf.symbol().type().isDense() && leaf.symbol().rank() > 0)
            tensors.push_back(leaf.symbol());
    const bool isUnknown = result.is(Value::Kind::Opaque) && !result.opaque().reported;
    const bool isVague =
        result.is(Value::Kind::Tensor) && result.symbol().rank() != 0 && !result.symbol().shape().slice(1).isFull();
    // In a pipeline the values count, which a stated shape does not give.
    if (tensors.empty() || (!isUnknown && !isVague) || use.call.tracer().stage() != 0)
        return result;
    const std::optional<StaticShape> stated = statedOutput(use, inputs, tensors[0].shape()[0]);
    if (stated && isUnknown)
        return use.result(tensors, *stated, OpKind::Layer);
    if (!stated || !stated->compatibleWith(result.symbol().shape()))
        return result;
    const TensorType& type = result.symbol().type();
    return result.symbol().withType(use.call.stamped(type.withShape(type.shape.merged(*stated))));
}

} // namespace

void defineLambda(const Definer& define) {
    defineRule(define, "Lambda", "function, output_shape=None, mask=None, arguments=None", "Applies a function.",
               [](Call&) { return applyLambda; });
}

} // namespace shapescope::keras
