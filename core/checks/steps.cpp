#include "core/checks/steps.h"

#include "core/base/text.h"
#include "core/syntax/parse.h"

#include <algorithm>
#include <set>

namespace shapescope::checks {
namespace {

void collectTensors(const std::vector<Operand>& operands, std::vector<const Operand*>& found) {
    for (const Operand& operand : operands) {
        if (operand.type)
            found.push_back(&operand);
        collectTensors(operand.items, found);
    }
}

bool isNumeric(const Operand* operand) {
    return operand && operand->constant &&
           (isReal(operand->constant->dtype()) || operand->constant->dtype() == DType::Bool);
}

} // namespace

std::string_view spellingOf(const Step& step) {
    std::string_view name = step.op;
    if (name.ends_with(".__call__"))
        name.remove_suffix(std::string_view(".__call__").size());
    return name.substr(name.rfind('.') + 1);
}

bool calls(const StepPtr& step, const OpPattern& pattern) {
    return step && step->written().is(pattern);
}

StepPtr writtenStep(const StepPtr& step) {
    return step && step->outer ? step->outer : step;
}

StepPtr madeBy(const OriginPtr& origin) {
    return origin ? writtenStep(origin->step) : nullptr;
}

std::string titleOf(const Step& step) {
    const std::string_view name = spellingOf(step.written());
    if (step.written().is(OpKind::Subscript))
        return "indexing";
    return name.starts_with("__") ? fmt::format("`{}`", trimmed(step.name.text())) : std::string(name);
}

std::vector<const Operand*> tensorOperands(const Step& step) {
    std::vector<const Operand*> found;
    collectTensors(step.operands, found);
    return found;
}

const Operand* dataOperand(const Step& step) {
    const std::vector<const Operand*> tensors = tensorOperands(step);
    const auto data = std::ranges::find_if(tensors, [](const Operand* operand) { return !operand->constant; });
    return data != tensors.end() ? *data : tensors.empty() ? nullptr : tensors.front();
}

const Operand* passed(const Step& step, std::string_view parameter) {
    const Operand* operand = step.operand(parameter);
    return operand && operand->span ? operand : nullptr;
}

std::optional<double> numberOf(const Operand* operand) {
    if (!isNumeric(operand) || operand->constant->size() != 1)
        return std::nullopt;
    return operand->constant->realAt();
}

std::vector<Index> integersOf(const Operand* operand) {
    return isNumeric(operand) && isInteger(operand->constant->dtype()) ? operand->constant->integers()
                                                                       : std::vector<Index>();
}

Span spanOf(const Operand& operand) {
    const bool isInner = std::ranges::count(operand.name, '[') > 1;
    if (!operand.position || isInner || !operand.span || operand.span == operand.made)
        return operand.span;
    const syntax::ExpressionPtr expression = syntax::parseExpression(operand.span).expression;
    const auto* list = expression ? expression->as<syntax::Collection>() : nullptr;
    const auto isStarred = [](const syntax::ExpressionPtr& item) { return item->as<syntax::Starred>() != nullptr; };
    return list && *operand.position < list->items.size() && std::ranges::none_of(list->items, isStarred)
               ? list->items[*operand.position]->span
               : operand.span;
}

std::string labelOf(const Operand& operand) {
    const Span own = spanOf(operand);
    const std::string_view text = own.text();
    const bool isShort = !text.empty() && text.size() <= 32 && text.find('\n') == std::string_view::npos;
    const bool isOfList = operand.name.ends_with(']') && own == operand.span && own != operand.made;
    if (isShort && !isOfList && text != operand.text)
        return std::string(text);
    return operand.name == "self" || (operand.name.size() == 1 && operand.type && !text.empty()) ? "the tensor"
                                                                                                 : operand.name;
}

std::vector<std::string> itemTexts(const Operand& operand) {
    const syntax::ExpressionPtr expression = syntax::parseExpression(operand.span).expression;
    const auto* collection = expression ? expression->as<syntax::Collection>() : nullptr;
    if (!collection || collection->items.size() != operand.items.size())
        return {};
    std::vector<std::string> texts;
    for (const syntax::ExpressionPtr& item : collection->items)
        texts.emplace_back(item->span.text());
    return texts;
}

std::vector<StepPtr> historyOf(const TensorType& type) {
    std::vector<StepPtr> history;
    std::set<const Step*> seen;
    const auto include = [&](const TensorType& value) {
        if (value.maker && seen.insert(value.maker.get()).second)
            history.push_back(value.maker);
    };
    include(type);
    for (std::size_t i = 0; i < history.size(); ++i)
        for (const Operand* operand : tensorOperands(*history[i]))
            include(*operand->type);
    return history;
}

StepPtr findInHistory(const TensorType& type, const OpPattern& pattern) {
    for (const StepPtr& step : historyOf(type))
        if (calls(step, pattern))
            return step;
    return nullptr;
}

bool isSameValue(const TensorType& first, const TensorType& second) {
    return first.maker == second.maker && first.dtypeOrigin == second.dtypeOrigin;
}

const Operand& uncast(const Operand& operand) {
    const Operand* before =
        operand.type && calls(operand.type->maker, OpKind::Cast) ? dataOperand(*operand.type->maker) : nullptr;
    return before ? uncast(*before) : operand;
}

} // namespace shapescope::checks
