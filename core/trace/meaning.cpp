#include "core/trace/meaning.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Ops after which a label still names the same classes.
constexpr std::string_view keepingClasses[] = {
    "cast",     "reshape", "squeeze", "expand_dims",  "identity",          "one_hot",       "to_categorical",
    "argmax",   "stack",   "gather",  "ensure_shape", "convert_to_tensor", "__getitem__",   "to_int32",
    "to_int64", "astype",  "flatten", "to_float",     "CategoryEncoding",  "stop_gradient", "ravel"};
/// Ops whose result is about their operand, and is no form of it.
constexpr std::string_view measuring[] = {"shape",      "size",      "rank",    "len",
                                          "zeros_like", "ones_like", "uniform", "normal"};

std::shared_ptr<const Meaning> firstMeaning(const std::vector<Operand>& operands) {
    for (const Operand& operand : operands)
        if (auto meaning = operand.type ? operand.type->meaning : firstMeaning(operand.items))
            return meaning;
    return nullptr;
}

} // namespace

std::shared_ptr<const Meaning> meaningOf(const TensorType& result, const Step& step) {
    const std::string_view name = std::string_view(step.op).substr(step.op.rfind('.') + 1);
    std::shared_ptr<const Meaning> given = firstMeaning(step.operands);
    if (result.meaning && result.meaning != given)
        return result.meaning;
    if (!given || result.dtype == DType::Bool || std::ranges::count(measuring, name) > 0)
        return nullptr;
    if (given->role == Meaning::Role::Image && result.rank() == 0)
        return nullptr;
    const bool isFirst = step.operands[0].type ? step.operands[0].type->meaning == given : name != "gather";
    if (given->classNames && (!isFirst || std::ranges::count(keepingClasses, name) == 0))
        return std::make_shared<Meaning>(Meaning{given->role, given->name});
    return given;
}

} // namespace shapescope
