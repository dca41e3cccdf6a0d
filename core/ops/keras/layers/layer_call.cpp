#include "core/ops/keras/layers/layer_call.h"

#include "core/base/text.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/definitions.h"

#include <algorithm>

namespace shapescope::keras {
namespace {

Symbol numbersIn(const LayerCall& use, const Value& given, const ParameterRef& parameter, int item = -1) {
    if (layerOf(given) || given.isDataset() || given.isNone())
        throw use.error(fmt::format("needs a tensor, but gets {}", layerOf(given) ? "a layer" : given.description()))
            .helping(layerOf(given) ? "Call that layer on a tensor, as in Dense(10)(x)" : "")
            .blaming(valueOf(parameter, item));
    if (given.is(Value::Kind::Object) || (given.hasSymbol() && !given.symbol().type().isDense()))
        throw unsupported(fmt::format("{} on {}", use.layer.className, given.description()));
    Symbol x = given.identical(use.call[parameter]) ? use.call.tensor(parameter) : use.call.convert(given, parameter);
    if (x.dtype() == DType::String && !use.call.op().semantics.is(OpKind::Reshape))
        throw use.error(fmt::format("needs numbers, but gets {}", x.type().text())).blaming(dtypeOf(parameter, item));
    return x;
}

Error wrongRank(const LayerCall& use, const Symbol& x, std::string_view what, const ParameterRef& parameter) {
    return use.error(fmt::format("needs a batch of {}, but gets {}", what, x.shape().text()))
        .blaming(rankOf(parameter));
}

} // namespace

Symbol LayerCall::input(const ParameterRef& parameter) const {
    const Value& given = call[parameter];
    const Values leaves = leavesOf(given);
    const auto isTensor = [](const Value& leaf) { return leaf.is(Value::Kind::Tensor); };
    if (!given.is(Value::Kind::Dict) && std::ranges::none_of(leaves, isTensor))
        return numbersIn(*this, given, parameter);
    if (leaves.size() == 1)
        return numbersIn(*this, leaves[0], parameter);
    // Keras 2 stacked them for the layers that state no needs.
    if (layer.className != "Flatten" &&
        !call.op().semantics.is({OpKind::Embedding, OpKind::Softmax, OpKind::Dense, OpKind::Convolution,
                                 OpKind::Pooling, OpKind::GlobalPooling, OpKind::Recurrent, OpKind::Normalisation}))
        throw unsupported(layer.className + " on several tensors");
    throw error(fmt::format("takes one tensor, but gets {}", leaves.size())).blaming(structureOf(parameter));
}

Symbol LayerCall::input(int rank, std::string_view what, const ParameterRef& parameter) const {
    Symbol x = input(parameter);
    if (!x.shape().hasRank())
        return x.withType(x.type().withShape(StaticShape::ofRank(rank)));
    return x.rank() == rank ? x : throw wrongRank(*this, x, what, parameter);
}

Symbol LayerCall::inputOfAtLeast(int rank, std::string_view what, const ParameterRef& parameter) const {
    Symbol x = input(parameter);
    if (!x.shape().hasRank())
        throw unsupported(layer.className + " on a tensor of unknown rank");
    return x.rank() >= rank ? x : throw wrongRank(*this, x, what, parameter);
}

std::vector<Symbol> LayerCall::inputs(const ParameterRef& parameter) const {
    const Value& given = call[parameter];
    if (!given.isSequence() || given.items().empty())
        throw error("needs a list of tensors, but gets " + given.description()).blaming(structureOf(parameter));
    std::vector<Symbol> all;
    for (const Value& item : given.items()) {
        const bool isWrapped = item.isSequence() && item.items().size() == 1 && item.items()[0].hasSymbol();
        all.push_back(numbersIn(*this, isWrapped ? item.items()[0] : item, parameter, static_cast<int>(all.size())));
        if (!all.back().shape().hasRank())
            throw unsupported(layer.className + " on a tensor of unknown rank");
    }
    return all;
}

int LayerCall::axis(const Symbol& x, Index axis) const {
    if (axis < -x.rank() || axis >= x.rank())
        throw error(fmt::format("works along axis {}, but gets {}", axis, x.shape().text())).blaming(rankOf(1));
    return static_cast<int>(axis < 0 ? axis + x.rank() : axis);
}

Dim LayerCall::builtSize(const Symbol& x, int axis, const ParameterRef& parameter) const {
    const Dim size = layer.builtSize(parameter, x, axis);
    if (!size.known() && size.origin && size.origin->reason == leftOpen && !Session::of(call).lacksStatedSizes)
        throw error(fmt::format("needs a fixed size along {} for its weights, but gets {}",
                                axis == -1 ? "the last axis" : fmt::format("axis {}", this->axis(x, axis)),
                                x.shape().text()))
            .helping("State the size in the model's input, or pool over the axes that vary")
            .blaming(axisOf(parameter, this->axis(x, axis)));
    return size;
}

void LayerCall::addBias(StaticShape shape, const std::string& name) const {
    if (!layer["use_bias"].equals(false))
        layer.addWeight(name, std::move(shape));
}

Symbol LayerCall::result(const std::vector<Symbol>& inputs, StaticShape shape, std::optional<OpKind> kind,
                         std::optional<DType> dtype) const {
    const Value options = layer["kwargs"];
    if (const Value* stated = dtype || options.isNone() ? nullptr : options.find("dtype"))
        dtype = toDType(*stated);
    const bool isOwn = !inputs.empty() && shape.rank() != inputs[0].rank();
    shape.rankOrigin = isOwn || inputs.empty() ? nullptr : inputs[0].shape().rankOrigin;
    Symbol y = emitWithoutValues(call, inputs, {{dtype.value_or(DType::Float32), std::move(shape)}})[0];
    defineValue(call, kind.value_or(call.op().semantics.kind), y, inputs);
    return y;
}

Symbol LayerCall::moved(const std::vector<Symbol>& inputs, StaticShape shape, std::optional<OpKind> kind) const {
    const DType given = inputs[0].dtype();
    return result(inputs, std::move(shape), kind, isFloating(given) ? std::nullopt : std::optional(given));
}

Error LayerCall::error(std::string_view complaint) const {
    return {code::LayerInput, "{} {}", layer.className, complaint};
}

void defineRule(const Definer& define, std::string_view names, std::string_view parameters, std::string_view help,
                std::function<ShapeRule(Call&)> construct, std::string_view inputs) {
    const auto behaviour = [construct = std::move(construct)](Call& call, Layer&) -> Behaviour {
        return {[rule = construct(call)](Call& inner, const Term&) { return rule(LayerCall(inner)); }};
    };
    defineModelLayer(define, names, parameters, help, behaviour, inputs);
}

void defineModelLayers(const Definer& define) {
    defineCoreLayers(define);
    defineActivationLayers(define);
    defineConvolutions(define);
    definePooling(define);
    defineNormalisations(define);
    defineReshaping(define);
    defineMerging(define);
    defineRecurrent(define);
    defineWrappers(define);
    defineAttention(define);
    defineLambda(define);
    defineBackend(define);
}

} // namespace shapescope::keras
