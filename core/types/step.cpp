#include "core/types/step.h"

#include <algorithm>

namespace shapescope {

const Operand* Step::operand(const ParameterRef& parameter) const {
    if (parameter.position >= 0)
        return parameter.position < std::ssize(operands) ? &operands[parameter.position] : nullptr;
    const auto found = std::ranges::find(operands, parameter.name, &Operand::name);
    return found == operands.end() ? nullptr : &*found;
}

const Operand* Step::attribute(Attr attribute) const {
    const auto findIn = [&](const std::vector<Operand>& all) -> const Operand* {
        const auto found = std::ranges::find_if(
            all, [&](const Operand& one) { return one.attribute == attribute && one.text != "None"; });
        return found == all.end() ? nullptr : &*found;
    };
    const Operand* own = findIn(operands);
    return own || operands.empty() ? own : findIn(operands[0].items);
}

Fault::Fault(Error error, StepPtr failed) : Error(std::move(error)), step(std::move(failed)) {
    if (step) {
        span = step->span;
        stage = step->stage;
    }
}

} // namespace shapescope
