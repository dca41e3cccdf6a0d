#include "core/checks/fixes/proposals.h"

// Repairs of what a generator, or the function of a py_function, gives.

namespace shapescope::checks {

void proposeForYields(FixContext& context) {
    const Operand* given = context.fault.step ? context.fault.step->operand("python") : nullptr;
    const std::string_view text = given && given->span ? given->span.text() : "";
    if (text.empty())
        return;
    if (context.is({code::StructureMismatch, code::ModelInput}) && text.starts_with('[') && text.ends_with(']'))
        context.proposeText("Yield a tuple", given->span, fmt::format("({})", text.substr(1, text.size() - 2)));
    const Operand* declared = context.is({code::DTypeMismatch}) ? context.fault.step->operand("Tout") : nullptr;
    if (!declared || !declared->items.empty() || text.starts_with("def ") || text.starts_with("lambda"))
        return;
    const std::string dtype = declared->text.substr(declared->text.rfind('.') + 1);
    context.proposeText("Convert the result to " + dtype, given->span,
                        filledIn(fmt::format("$.astype('{}')", dtype), text));
}

} // namespace shapescope::checks
