#include "core/checks/fixes/proposals.h"

// Repairs of what Python code gives to a pipeline or a model: generators, the functions of py_function, and arrays.

namespace shapescope::checks {

namespace {

void proposeForGivenArrays(FixContext& context) {
    const Operand* given =
        calls(context.call, OpKind::Feed) && !context.suspects.empty() ? context.suspects[0].operand : nullptr;
    if (!given || !given->span)
        return;
    if (context.is({code::RankMismatch}) && given->type && given->type->rank() == 3)
        context.proposeWrap("Add an axis for the channels", *given, "$[..., None]");
    if (context.is({code::ModelInput, code::SliceSizesDiffer}) && !given->type && !given->items.empty() &&
        context.fault.suspects[0].aspect == Aspect::Structure &&
        given->span.source->text().find("as np") != std::string::npos)
        context.proposeWrap("Make the list an array", *given, "np.array($)");
}

} // namespace

void proposeForYields(FixContext& context) {
    proposeForGivenArrays(context);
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
