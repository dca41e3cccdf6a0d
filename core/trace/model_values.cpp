#include "core/trace/model_values.h"

#include <algorithm>

namespace shapescope {

bool isOfModel(const Semantics& semantics) {
    return semantics.kind >= OpKind::Feed && semantics.kind <= OpKind::Prediction;
}

bool readsAny(const std::vector<Operand>& operands, const std::vector<bool>& marked) {
    return std::ranges::any_of(operands, [&](const Operand& operand) {
        return (operand.type && marked[operand.type->definition]) || readsAny(operand.items, marked);
    });
}

std::vector<bool> descendantsOf(const std::vector<Definition>& definitions,
                                const std::function<bool(int, const Definition&)>& starts) {
    std::vector<bool> marked(definitions.size() + 1);
    for (int number = 1; number <= std::ssize(definitions); ++number) {
        const Definition& one = definitions[number - 1];
        marked[number] = starts(number, one) || readsAny(one.inputs ? *one.inputs : one.step->operands, marked);
    }
    return marked;
}

} // namespace shapescope
