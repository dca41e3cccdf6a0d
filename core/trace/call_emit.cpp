#include "core/graph/derivation.h"
#include "core/graph/function.h"
#include "core/trace/call.h"
#include "core/trace/interpreter.h"
#include "core/trace/tracer.h"

#include <algorithm>
#include <map>

// A call's results: their origins, and computing them now or later.

namespace shapescope {
namespace {

/// Larger constants are computed only if something needs their values.
constexpr Index mostFoldedItems = Index{1} << 22;

/// Gives a step to the origins that have none. What was one origin stays one.
class Stamp {
public:
    Stamp(StepPtr step, const std::vector<Symbol>& inputs) : m_step(std::move(step)) {
        for (const Symbol& input : inputs)
            m_inputs.push_back(&input);
        // Data passes its rank and dtype on before the constants beside it do.
        std::stable_partition(m_inputs.begin(), m_inputs.end(),
                              [](const Symbol* input) { return !input->isConstant(); });
    }

    TensorType result(TensorType type) {
        inherit(
            type.dtypeOrigin, [&](const TensorType& input) { return input.dtype == type.dtype; },
            [](const TensorType& input) { return input.dtypeOrigin; });
        inherit(
            type.shape.rankOrigin, [&](const TensorType& input) { return input.rank() == type.rank(); },
            [](const TensorType& input) { return input.shape.rankOrigin; });
        type.maker = nullptr;
        type.definition = 0;
        fill(type);
        return type;
    }

private:
    template <typename Agrees, typename OriginOf>
    void inherit(OriginPtr& origin, Agrees agrees, OriginOf originOf) const {
        const auto shares = [&](const Symbol* input) { return originOf(input->type()) == origin; };
        const auto confirms = [&](const Symbol* input) { return shares(input) && agrees(input->type()); };
        if (origin && std::ranges::any_of(m_inputs, shares) && std::ranges::none_of(m_inputs, confirms))
            origin = nullptr;
        for (const Symbol* input : m_inputs)
            if (!origin && input->kind() != TensorKind::Dataset && agrees(input->type()))
                origin = originOf(input->type());
    }

    void fill(OriginPtr& origin) {
        if (!origin) {
            origin = std::make_shared<Origin>(Origin{m_step});
        } else if (!origin->step) {
            OriginPtr& stamped = m_stamped[origin];
            if (!stamped)
                stamped = std::make_shared<Origin>(Origin{m_step, origin->reason, origin->least, origin->most});
            origin = stamped;
        }
    }

    void fill(TensorType& type) {
        fill(type.dtypeOrigin);
        fill(type.shape.rankOrigin);
        for (Dim& dim : type.shape.dims())
            fill(dim.origin);
        if (!type.maker)
            type.maker = m_step->outer ? m_step->outer : m_step;
        if (type.dataset) {
            DatasetType dataset = *type.dataset;
            for (TensorType& component : dataset.element.components)
                fill(component);
            type.dataset = std::make_shared<DatasetType>(std::move(dataset));
        }
    }

    StepPtr m_step;
    std::vector<const Symbol*> m_inputs;
    std::map<OriginPtr, OriginPtr> m_stamped;
};

MultiKernel computingHalvesWide(const Node& node, const std::vector<TensorType>& types) {
    std::vector<DType> dtypes;
    for (const TensorType& type : types)
        dtypes.push_back(type.isDense() ? type.dtype : DType::Variant);
    return [node, dtypes](Frame& frame) {
        std::vector<Tensor> inputs = frame.rest();
        for (Tensor& input : inputs)
            input = castTo(input, computedAs(input.dtype()));
        const std::vector<Tensor> outputs = evaluated(node, std::move(inputs), frame.execution());
        for (int i = 0; i < node.outputCount; ++i)
            frame.set(i, isHalf(dtypes[i]) ? castTo(outputs[i], dtypes[i]) : outputs[i]);
    };
}

enum class Timing { Now, WhenRead, WithGraph };

/// When the outputs of a node are computed.
Timing timingOf(const Call& call, const std::vector<Symbol>& inputs, const std::vector<TensorType>& types,
                Effect effect) {
    const auto holdsAtMost = [&](auto itemsOf) {
        return std::ranges::all_of(
            types, [&](const TensorType& type) { return type.shape.count().value_or(0) <= itemsOf(type); });
    };
    const bool isSmall = holdsAtMost([](const TensorType&) { return mostFoldedItems; });
    const bool hasValues = std::ranges::all_of(inputs, &Symbol::computed);
    if (!call.isEager())
        return isSmall && hasValues && effect == Effect::Pure ? Timing::Now : Timing::WithGraph;
    if (!std::ranges::all_of(inputs, &Symbol::isConstant))
        return Timing::WithGraph;
    // Among code that is passed over, a tensor that is too large is more likely a model's than a pipeline's.
    if (!holdsAtMost([](const TensorType& type) { return static_cast<Index>(Buffer::maxSize / itemSize(type.dtype)); }))
        return call.tracer().interpreter().isCertain() ? Timing::Now : Timing::WithGraph;
    const auto canWait = [&](const TensorType& type) {
        return type.kind == TensorKind::Dataset ||
               (type.isDense() && type.shape.isFull() && (effect == Effect::Pure || effect == Effect::Random));
    };
    const bool waits = !(isSmall && hasValues) && !types.empty() && std::ranges::all_of(types, canWait);
    return waits && depthAfter(inputs) <= Derivation::maxDepth ? Timing::WhenRead : Timing::Now;
}

/// An eager tensor knows all its sizes.
TensorType withSizesOf(TensorType type, const Tensor& value) {
    if (type.kind == TensorKind::Dataset || type.dtype == DType::Variant)
        return type;
    const TensorType actual = TensorType::of(value);
    if (type.rank() != actual.rank())
        type.shape = actual.shape;
    for (int axis = 0; axis < type.rank(); ++axis)
        if (actual.shape[axis].known() && type.shape[axis].size != actual.shape[axis].size)
            type.shape.dims()[axis] = actual.shape[axis];
    return type;
}

} // namespace

TensorType Call::stamped(TensorType type, const std::vector<Symbol>& inputs) const {
    return Stamp(step(), inputs).result(std::move(type));
}

Symbol Call::constant(Tensor value) {
    TensorType type = stamped(TensorType::of(value));
    return Symbol({.type = std::move(type),
                   .graph = isEager() ? nullptr : m_tracer.graph(),
                   .constant = std::move(value),
                   .isStatic = true});
}

Symbol Call::emit(const std::vector<Symbol>& inputs, TensorType type, Kernel kernel, const EmitOptions& options) {
    const auto single = [kernel = std::move(kernel)](Frame& frame) { frame.set(0, kernel(frame)); };
    return emitMany(inputs, {std::move(type)}, single, options)[0];
}

std::vector<Symbol> Call::emitMany(const std::vector<Symbol>& inputs, std::vector<TensorType> types, MultiKernel kernel,
                                   const EmitOptions& options) {
    return emitNode({.kernel = std::move(kernel)}, inputs, std::move(types), options);
}

Symbol Call::emitSelection(const std::vector<Symbol>& inputs, TensorType type, Selector selector,
                           const EmitOptions& options) {
    return emitNode({.selector = std::move(selector)}, inputs, {std::move(type)}, options)[0];
}

std::vector<Symbol> Call::emitNode(Node node, const std::vector<Symbol>& inputs, std::vector<TensorType> types,
                                   const EmitOptions& options) {
    node.outputCount = static_cast<int>(types.size());
    node.effect = options.effect;
    node.step = step();
    node.kind = options.kind.value_or(m_op.semantics.kind);
    if (options.effect == Effect::Random)
        node.randomIdentity = options.seed ? mixed(~std::uint64_t{0}, *options.seed) : m_tracer.nextRandomIdentity();
    for (const Symbol& input : inputs) {
        const auto converted = std::ranges::find(m_converted, input, &std::pair<Symbol, std::string>::first);
        node.inputNames.push_back(converted == m_converted.end() ? "" : converted->second);
    }
    if (node.kernel && !options.keepsHalves &&
        (std::ranges::any_of(inputs, isHalf, &Symbol::dtype) || std::ranges::any_of(types, isHalf, &TensorType::dtype)))
        node.kernel = computingHalvesWide(node, types);

    const Timing timing = timingOf(*this, inputs, types, options.effect);
    const bool draws = timing != Timing::WithGraph && options.effect >= Effect::Random && !options.seed;
    const std::uint64_t key = draws ? m_tracer.nextRandomIdentity() : 0;
    std::optional<std::vector<Tensor>> values;
    if (timing == Timing::Now) {
        try {
            std::vector<Tensor> constants;
            for (const Symbol& input : inputs)
                constants.push_back(*input.constant());
            values = evaluated(node, std::move(constants), {&environment(), key});
        } catch (const Fault& fault) {
            // With only a shape rule, or without the data, the type is still worth having.
            const bool isOurs = fault.code == code::Unsupported || fault.code == code::NeedsInput;
            if (isEager() && !isOurs)
                throw;
            if (!isOurs && !m_tracer.isConditional())
                m_tracer.report(Finding::Kind::Foreseen, fault);
        }
    }

    Stamp stamp(node.step, inputs);
    for (std::size_t i = 0; i < types.size(); ++i)
        types[i] =
            stamp.result(values && isEager() ? withSizesOf(std::move(types[i]), (*values)[i]) : std::move(types[i]));
    const bool isStatic =
        isEager() || (values && options.keepsStaticValue && std::ranges::all_of(inputs, &Symbol::staticValue));
    std::vector<Symbol> results;
    if (timing == Timing::WhenRead)
        results = lazyOutputs(std::make_shared<Derivation>(std::move(node), inputs, types, environment(), key));
    else if (!values)
        results = m_tracer.graph()->add(std::move(node), inputs, types);
    for (std::size_t i = 0; values && i < types.size(); ++i)
        results.emplace_back(Symbol::Data{.type = std::move(types[i]),
                                          .graph = isEager() ? nullptr : m_tracer.graph(),
                                          .constant = std::move((*values)[i]),
                                          .isStatic = isStatic});
    if (m_op.semantics.kind == OpKind::Other && !isPartOfPrimitive()) {
        const Traits drawing = options.effect == Effect::Random ? Trait::Random : Traits();
        for (const Symbol& result : results)
            defineValue(*this, {OpKind::Other, m_op.semantics.traits | drawing}, result, inputs);
    }
    return results;
}

} // namespace shapescope
