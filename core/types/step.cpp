#include "core/types/step.h"

#include "core/base/text.h"

#include <algorithm>

namespace shapescope {

const Operand* Step::operand(const ParameterRef& parameter) const {
    if (parameter.position >= 0)
        return parameter.position < std::ssize(operands) ? &operands[parameter.position] : nullptr;
    const auto found = std::ranges::find(operands, parameter.name, &Operand::name);
    return found == operands.end() ? nullptr : &*found;
}

std::string RecordPlace::text() const {
    if (unit == Unit::File)
        return file;
    const std::string place =
        unit == Unit::Line ? "line " + grouped(index + 1) : (unit == Unit::Row ? "row " : "record ") + grouped(index);
    return file.empty() ? place : place + " of " + file;
}

Fault::Fault(Error error, StepPtr failed) : Error(std::move(error)), step(std::move(failed)) {
    if (step) {
        span = step->span;
        stage = step->stage;
    }
}

} // namespace shapescope
