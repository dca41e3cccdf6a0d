#include "core/trace/arrays/array.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

#include <algorithm>

// Recording a call as a Step.

namespace shapescope {
namespace {

using Kind = Value::Kind;

constexpr std::size_t mostItems = 64;
/// Longer chains of steps are cut, so that neither blame nor a destructor recurses without bound.
constexpr int mostDepth = 400;

/// How many plain numbers or strings it holds; -1 if it holds anything else, or too many to keep.
Index plainCount(const Value& value) {
    if (!value.isSequence())
        return value.isNumber() || value.isText() ? 1 : -1;
    Index total = 0;
    for (const Value& item : value.items()) {
        const Index count = plainCount(item);
        if (count < 0 || (total += count) > 100'000)
            return -1;
    }
    return total;
}

int depthOf(const TensorType& type) {
    int depth = type.maker ? type.maker->depth : 0;
    const auto include = [&](const OriginPtr& origin) {
        if (origin && origin->step)
            depth = std::max(depth, origin->step->depth);
    };
    include(type.dtypeOrigin);
    include(type.shape.rankOrigin);
    for (const Dim& dim : type.shape.dims())
        include(dim.origin);
    if (type.dataset)
        for (const TensorType& component : type.dataset->element.components)
            depth = std::max(depth, depthOf(component));
    return depth;
}

void forgetDeepOrigins(TensorType& type) {
    const auto forget = [](OriginPtr& origin) {
        if (origin && origin->step && origin->step->depth > mostDepth / 2)
            origin = nullptr;
    };
    type.maker = nullptr;
    forget(type.dtypeOrigin);
    forget(type.shape.rankOrigin);
    for (Dim& dim : type.shape.dims())
        forget(dim.origin);
}

/// The depth of what the operand leads back to, once any overlong chain has been cut.
int boundedDepth(Operand& operand) {
    int depth = operand.size && operand.size->step ? operand.size->step->depth : 0;
    if (operand.type)
        depth = std::max(depth, depthOf(*operand.type));
    if (depth >= mostDepth && operand.type && !operand.type->dataset) {
        // A deep model's layers still say which value they read.
        forgetDeepOrigins(*operand.type);
        operand.size = nullptr;
        depth = depthOf(*operand.type);
    } else if (depth >= mostDepth) {
        operand.text = operand.type ? operand.type->text() : operand.text;
        operand.type.reset();
        operand.size = nullptr;
        depth = 0;
    }
    for (Operand& item : operand.items)
        depth = std::max(depth, boundedDepth(item));
    return depth;
}

constexpr std::size_t longestText = 80;

/// False if something in it has more items than its text could show.
bool mayFitText(const Value& value) {
    if (value.is(Kind::Dict))
        return value.entries().size() < longestText &&
               std::ranges::all_of(value.entries(), [](const auto& entry) { return mayFitText(entry.second); });
    return !value.isSequence() ||
           (value.items().size() < longestText && std::ranges::all_of(value.items(), mayFitText));
}

Operand describe(std::string name, const Value& value, const Span& span, int levels) {
    Operand operand{.name = std::move(name), .span = span, .made = value.made, .size = value.sizeOrigin};
    if (value.hasSymbol()) {
        const bool isArray = value.is(Kind::Array);
        operand.type = isArray ? value.array().type() : value.symbol().type();
        if (const Tensor* constant = isArray ? value.array().cheapValues() : value.symbol().computed())
            operand.constant = *constant;
        return operand;
    }
    const auto addItem = [&](const std::string& label, const Value& item) -> Operand* {
        if (levels == 0 || operand.items.size() == mostItems)
            return nullptr;
        return &operand.items.emplace_back(
            describe(operand.name + "[" + label + "]", item, span.contains(item.made) ? item.made : span, levels - 1));
    };
    const auto addNext = [&](const Value& item) {
        const std::size_t position = operand.items.size();
        if (Operand* added = addItem(std::to_string(position), item))
            added->position = position;
    };
    if (value.isSequence() || value.is(Kind::Slice)) {
        for (std::size_t i = 0; i < std::min(value.items().size(), mostItems); ++i)
            addNext(value.items()[i]);
    } else if (value.is(Kind::Dict)) {
        for (const auto& [key, item] : value.entries())
            if (Operand* added = addItem(key.repr(), item); added && key.isText())
                added->key = key.text();
    } else if (value.is(Kind::Shape)) {
        for (const Dim& dim : value.shape().dims())
            addNext(Value::size(dim));
    } else if (const auto fields = value.as<Fields>()) {
        operand.isObject = true;
        operand.construction = fields->construction();
        for (const auto& [key, item] : fields->entries())
            if (Operand* added = addItem(key, item))
                added->attribute = attributeNamed(key);
    }
    const bool isShort =
        value.is(Kind::Dict) ? value.entries().size() <= 6 : !value.isSequence() || value.items().size() <= 12;
    operand.text = isShort && mayFitText(value) ? value.repr() : value.description();
    if (operand.text.size() > longestText)
        operand.text = value.description();
    if (plainCount(value) >= 0) {
        try {
            operand.constant = toTensor(value);
        } catch (const Error&) { // A list that is no tensor has no constant.
        }
    }
    return operand;
}

} // namespace

Operand operandOf(std::string name, const Value& value, const Span& span) {
    return describe(std::move(name), value, span, 3);
}

const StepPtr& Call::step() const {
    if (m_step)
        return m_step;
    Step step{.op = m_op.name,
              .span = m_site.span,
              .name = m_site.name,
              .stage = m_tracer.stage(),
              .semantics = m_op.semantics};
    if (m_outer) {
        const StepPtr& outer = m_outer->step();
        step.outer = outer->outer ? outer->outer : outer;
        step.depth = step.outer->depth;
    }
    for (const Argument& argument : m_arguments) {
        step.operands.push_back(operandOf(argument.keyword, argument.value, argument.span));
        if (m_op.semantics.kind != OpKind::Other || m_op.stage || step.is({Trait::Random, Trait::LoadsBatches}))
            step.operands.back().attribute = attributeNamed(argument.keyword);
        step.depth = std::max(step.depth, boundedDepth(step.operands.back()) + 1);
    }
    return m_step = std::make_shared<Step>(std::move(step));
}

} // namespace shapescope
