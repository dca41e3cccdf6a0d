#include "core/trace/plugins/questions/supplied_values.h"

#include "core/base/text.h"
#include "core/trace/plugins/questions/questions.h"

namespace shapescope::python {

bool SuppliedValues::holds(bool isNone, bool isEmpty, const Span& written, const Span& made) const {
    if (!written || isAmong(written.text(), "None [] {}"))
        return false;
    return isEmpty ? isCaller || lacksData : isNone && (lacksData || (isCaller && made.text() == "None"));
}

bool SuppliedValues::holds(const Value& value, const Span& written) const {
    const bool isEmpty =
        (value.is(Kind::List) && value.items().empty()) || (value.is(Kind::Dict) && value.entries().empty());
    return holds(value.isNone() && !value.sizeOrigin, isEmpty, written, value.made);
}

std::optional<Span> SuppliedValues::blamedBy(const Fault& fault) const {
    if (!fault.step || (!isCaller && !lacksData) || fault.code == code::Unsupported || fault.code == code::FileMissing)
        return std::nullopt;
    std::vector<const Operand*> operands;
    if (!fault.step->outer)
        for (const Suspect& suspect : fault.suspects)
            if (const Operand* operand = fault.step->operand(suspect.parameter))
                operands.push_back(operand);
    if (operands.empty())
        for (const Operand& operand : fault.step->written().operands)
            operands.push_back(&operand);
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const Operand& operand = *operands[i];
        if (!operand.type && !operand.size &&
            holds(operand.text == "None", isAmong(operand.text, "[] {}"), operand.span, operand.made))
            return operand.span;
        // The items of a tuple that is written in the call are arguments too.
        if (!operand.made || fault.step->written().span.contains(operand.made))
            for (const Operand& item : operand.items)
                if (!operand.span.contains(item.made) || item.made.text() != "None")
                    operands.push_back(&item);
    }
    return std::nullopt;
}

bool SuppliedValues::followsFromAbsence(const Fault& fault) const {
    return lacksData && fault.stage == 0 &&
           (fault.code == code::PythonError || fault.code == code::DivisionByZero || fault.code == code::EmptyInput);
}

std::string SuppliedValues::reasonFor(const Span& written) const {
    return fmt::format("{} holds nothing here, as {}", questionName(written.text()).substr(0, 80),
                       lacksData ? "some of the script's data is missing"
                                 : "the code that would fill it in is not run");
}

} // namespace shapescope::python
