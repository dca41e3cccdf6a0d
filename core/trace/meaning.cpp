#include "core/trace/meaning.h"

namespace shapescope {
namespace {

std::shared_ptr<const Meaning> firstMeaning(const std::vector<Operand>& operands) {
    for (const Operand& operand : operands)
        if (auto meaning = operand.type ? operand.type->meaning : firstMeaning(operand.items))
            return meaning;
    return nullptr;
}

} // namespace

std::shared_ptr<const Meaning> meaningOf(const TensorType& result, const Step& step) {
    std::shared_ptr<const Meaning> given = firstMeaning(step.operands);
    // A lookup adds its numbering to what its keys stand for.
    if (result.meaning && result.meaning != given && result.meaning->numbering && given && !given->numbering)
        return std::make_shared<Meaning>(Meaning{given->role, given->name, nullptr, result.meaning->numbering});
    if (result.meaning && result.meaning != given)
        return result.meaning;
    if (!given || result.dtype == DType::Bool || step.is({OpKind::ShapeOf, Trait::Generates}))
        return nullptr;
    if (given->role == Meaning::Role::Image && result.rank() == 0)
        return nullptr;
    const bool isFirst = step.operands[0].type ? step.operands[0].type->meaning == given : !step.is(OpKind::Gather);
    const bool keepsIds = isFirst && step.is({Trait::KeepsValues, OpKind::Pad, OpKind::Concat, OpKind::ToDense,
                                              OpKind::OneHot, OpKind::ArgMax});
    if (given->numbering && !keepsIds && given->role == Meaning::Role::Other && given->name.empty())
        return nullptr;
    if (given->numbering && !keepsIds)
        return std::make_shared<Meaning>(Meaning{given->role, given->name});
    if (given->classNames && (!isFirst || !step.is({Trait::KeepsValues, OpKind::OneHot, OpKind::ArgMax})))
        return std::make_shared<Meaning>(Meaning{given->role, given->name});
    return given;
}

} // namespace shapescope
