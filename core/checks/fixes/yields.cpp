#include "core/checks/fixes/proposals.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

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

/// A live run has found that the pictures which PIL opens there differ in their channels.
void proposeForOpenedPictures(FixContext& context) {
    const std::optional<Cause>& cause = context.diagnostic.cause;
    if (!cause || cause->step || !cause->place.span || cause->place.span.text().find(".convert(") != std::string::npos)
        return;
    const syntax::ExpressionPtr written = syntax::parseExpression(cause->place.span).expression;
    if (!written)
        return;
    syntax::forEachExpression(*written, [&](const syntax::Expression& part) {
        if (const auto* call = part.as<syntax::Call>(); call && call->function->span.text().ends_with("Image.open"))
            for (const auto& [mode, words] : {std::pair("RGB", "RGB"), std::pair("L", "grey")})
                context.proposeText(fmt::format("Convert each image to {}", words), part.span,
                                    fmt::format("{}.convert(\"{}\")", part.span.text(), mode));
    });
}

/// For what a live run has found to be no array of one dtype.
void proposeForTables(FixContext& context, const Operand& given) {
    const std::string_view text = given.span.text();
    if (given.text == "gives a sparse matrix")
        context.proposeText("Make the matrix dense", given.span, filledIn("$.toarray()", text));
    if (context.fault.message.find("text in column") == std::string::npos)
        return;
    const std::size_t end =
        text.ends_with(".values") ? text.rfind('.') : std::min(text.rfind(".to_numpy("), text.size());
    context.proposeText("Leave out the columns that hold no numbers", given.span,
                        filledIn("$.select_dtypes(\"number\")", text.substr(0, end)).append(text.substr(end)),
                        "The model then does not see them");
}

} // namespace

void proposeForYields(FixContext& context) {
    proposeForGivenArrays(context);
    proposeForOpenedPictures(context);
    const Operand* given = context.fault.step ? context.fault.step->operand("python") : nullptr;
    const std::string_view text = given && given->span ? given->span.text() : "";
    if (text.empty())
        return;
    proposeForTables(context, *given);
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
