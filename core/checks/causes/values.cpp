#include "core/base/text.h"
#include "core/checks/causes/causes.h"
#include "core/checks/files.h"
#include "core/formats/image.h"

#include <algorithm>

// Where a value that a call cannot use came from: a name, a field, an index or the bytes of a record.

namespace shapescope::checks {
namespace {

/// The first of the call's operands that the run recorded; null if there is none.
const Tensor* firstSeen(const BlameContext& context) {
    return context.fault.seen.empty() ? nullptr : &context.fault.seen[0].second;
}

std::optional<Cause> header(const BlameContext& context) {
    const FlowStage& source = *context.source();
    const auto isFirst = [](const Witness& witness) {
        return std::ranges::count(witness.records, 0, &RecordPlace::index) > 0;
    };
    if (!context.is({code::CsvBadField, code::NotANumber, code::FileMissing}) ||
        !source.is({OpKind::TextLines, OpKind::CsvRows}) || source.is(Trait::LoadsBatches) ||
        std::ranges::none_of(context.fault.witnesses, isFirst) ||
        firstLineOf(source, source.is(OpKind::CsvRows) ? *source.step : *context.failed) != FirstLine::Header)
        return std::nullopt;
    for (const FlowStage* stage : context.stage->lane())
        if (stage->is(OpKind::Skip))
            return context.blame(stage->step, "drops the header of the first file only", "skips one header only");
    return causeAt(context.flow, source.step,
                   fmt::format("{} gives the header as if it were a row", whereIs(context.flow, source.step)),
                   "keeps the header");
}

std::optional<Cause> columns(const BlameContext& context) {
    if (!context.is({code::CsvBadField, code::CsvMissingField, code::CsvFieldCount, code::CsvDefaultRank}))
        return std::nullopt;
    for (const SuspectOperand& suspect : context.suspects)
        if (const Span& made = suspect.operand->made; made &&
                                                      suspect.operand->name.find("defaults") != std::string::npos &&
                                                      !suspect.type && !context.failed->span.contains(made))
            return context.blameText(made, "the columns are declared here", "declares the columns");
    return std::nullopt;
}

std::optional<Cause> names(const BlameContext& context) {
    const Operand* given = dataOperand(*context.failed);
    if (!given || context.flow.stageAt(context.failed))
        return std::nullopt;
    const StepPtr listing = findInHistory(*given->type, OpKind::ListFiles);
    if (context.is({code::NotAnImage}) && findInHistory(*given->type, OpKind::ReadFile))
        return context.blame(listing, "lists this file too", "lists other files too");
    if (context.is({code::FileCorrupt}) && calls(context.failed, OpKind::ParseExample) && given->type->maker == listing)
        return context.blame(listing, "gives the names of files, and not their records", "gives names");
    if (!context.is({code::FileMissing}))
        return std::nullopt;
    if (const StepPtr builder = findInHistory(*given->type, {OpKind::Add, OpKind::JoinText, OpKind::ReplaceText});
        builder && builder->stage != 0)
        return context.blame(builder, "puts this name together", "makes the name");
    return context.source()->is({OpKind::ListFiles, OpKind::FromSlices})
               ? context.blame(context.source()->step, "gives this name", "gives the name")
               : std::nullopt;
}

std::optional<Cause> unsplitText(const BlameContext& context) {
    const Operand* given = dataOperand(*context.failed);
    const Tensor* text = firstSeen(context);
    if (!context.is({code::NotANumber}) || !given || !text || text->dtype() != DType::String || text->size() != 1 ||
        text->stringAt().find_first_of(",;\t|") == std::string_view::npos)
        return std::nullopt;
    return context.blame(findInHistory(*given->type, OpKind::SplitText), "leaves the fields in one piece",
                         "splits at another separator");
}

std::optional<Cause> rawBytes(const BlameContext& context) {
    const Operand* given = dataOperand(*context.failed);
    const Tensor* items = firstSeen(context);
    if (!context.is({code::ReshapeMismatch}) || !given || !items || !calls(given->type->maker, OpKind::DecodeRaw))
        return std::nullopt;
    const StepPtr& decode = given->type->maker;
    if (items->dtype() == DType::UInt8) {
        const std::string_view bytes(reinterpret_cast<const char*>(items->data<std::uint8_t>()), items->size());
        if (const std::optional<ImageFormat> format = imageFormatOf(bytes))
            return context.blame(decode, fmt::format("takes the bytes of a {} file for pixels", nameOf(*format)),
                                 "does not decode the image");
    }
    const auto shape = std::ranges::find(context.fault.seen, "shape", &std::pair<std::string, Tensor>::first);
    const std::vector<Index> sizes = shape != context.fault.seen.end()
                                         ? shape->second.integers()
                                         : statedShape(*context.failed).value_or(std::vector<Index>{-1});
    const Index needed = StaticShape(std::vector<Dim>(sizes.begin(), sizes.end())).count().value_or(0);
    for (const Index width : {1, 2, 4, 8})
        if (needed > 0 && needed * width == items->size() * static_cast<Index>(itemSize(items->dtype())))
            return context.blame(decode,
                                 fmt::format("reads {}, but the record has {} for each item", nameOf(items->dtype()),
                                             counted(width, "byte")),
                                 "reads another dtype");
    return std::nullopt;
}

std::optional<Cause> shiftedIndices(const BlameContext& context) {
    const Operand* indices = context.is({code::IndexOutOfRange}) ? context.failed->operand("indices") : nullptr;
    const StepPtr shift = indices && indices->type ? uncast(*indices).type->maker : nullptr;
    if (!calls(shift, {OpKind::Add, OpKind::Subtract}) || !numberOf(shift->operand(1)) || shift->stage == 0)
        return std::nullopt;
    return context.blame(shift, fmt::format("shifts the indices by {}", *numberOf(shift->operand(1))),
                         "shifts the indices");
}

} // namespace

std::optional<Cause> causeInValues(const BlameContext& context) {
    if (!context.failed || !context.stage)
        return std::nullopt;
    for (const auto rule : {header, columns, names, unsplitText, rawBytes, shiftedIndices})
        if (std::optional<Cause> cause = rule(context))
            return cause;
    return std::nullopt;
}

} // namespace shapescope::checks
