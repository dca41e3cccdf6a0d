#include "core/base/text.h"
#include "core/checks/causes/causes.h"
#include "core/checks/files.h"
#include "core/formats/image.h"

#include <algorithm>

// Where a value that a call cannot use came from: a name, a field, an index or the bytes of a record.

namespace shapescope::checks {
namespace {

/// The first of the call's operands that the run recorded; null if there is none.
const Tensor* firstSeen(const Inquiry& inquiry) {
    return inquiry.fault.seen.empty() ? nullptr : &inquiry.fault.seen[0].second;
}

std::optional<Cause> header(const Inquiry& inquiry) {
    const TracedStage& source = *inquiry.source();
    const auto isFirst = [](const Witness& witness) {
        return std::ranges::count(witness.records, 0, &RecordPlace::index) > 0;
    };
    if (!inquiry.is({code::CsvBadField, code::NotANumber, code::FileMissing}) ||
        !isStage(source, "TextLineDataset CsvDataset") || std::ranges::none_of(inquiry.fault.witnesses, isFirst) ||
        firstLineOf(inquiry.plan, source, isStage(source, "CsvDataset") ? *source.step : *inquiry.failed) !=
            FirstLine::Header)
        return std::nullopt;
    for (const TracedStage* stage : laneOf(inquiry.plan, *inquiry.stage))
        if (isStage(*stage, "skip"))
            return inquiry.blame(stage->step, "drops the header of the first file only", "skips one header only");
    return causeAt(inquiry.plan, source.step,
                   fmt::format("{} gives the header as if it were a row", whereIs(inquiry.plan, source.step)),
                   "keeps the header");
}

std::optional<Cause> columns(const Inquiry& inquiry) {
    if (!inquiry.is({code::CsvBadField, code::CsvMissingField, code::CsvFieldCount, code::CsvDefaultRank}))
        return std::nullopt;
    for (const Accused& accused : inquiry.accused)
        if (const Span& made = accused.operand->made; made &&
                                                      accused.operand->name.find("defaults") != std::string::npos &&
                                                      !accused.type && !inquiry.failed->span.contains(made))
            return inquiry.blameText(made, "the columns are declared here", "declares the columns");
    return std::nullopt;
}

std::optional<Cause> names(const Inquiry& inquiry) {
    const Operand* given = dataOperand(*inquiry.failed);
    if (!given || stageAt(inquiry.plan, inquiry.failed))
        return std::nullopt;
    const StepPtr listing = findInHistory(*given->type, "list_files");
    if (inquiry.is({code::NotAnImage}) && findInHistory(*given->type, "read_file"))
        return inquiry.blame(listing, "lists this file too", "lists other files too");
    if (inquiry.is({code::FileCorrupt}) && calls(inquiry.failed, parsingVerbs) && given->type->maker == listing)
        return inquiry.blame(listing, "gives the names of files, and not their records", "gives names");
    if (!inquiry.is({code::FileMissing}))
        return std::nullopt;
    if (const StepPtr builder = findInHistory(*given->type, "__add__ __radd__ join reduce_join regex_replace format");
        builder && builder->stage != 0)
        return inquiry.blame(builder, "puts this name together", "makes the name");
    return isStage(*inquiry.source(), "list_files from_tensor_slices")
               ? inquiry.blame(inquiry.source()->step, "gives this name", "gives the name")
               : std::nullopt;
}

std::optional<Cause> unsplitText(const Inquiry& inquiry) {
    const Operand* given = dataOperand(*inquiry.failed);
    const Tensor* text = firstSeen(inquiry);
    if (!inquiry.is({code::NotANumber}) || !given || !text || text->dtype() != DType::String || text->size() != 1 ||
        text->stringAt().find_first_of(",;\t|") == std::string_view::npos)
        return std::nullopt;
    return inquiry.blame(findInHistory(*given->type, "split string_split"), "leaves the fields in one piece",
                         "splits at another separator");
}

std::optional<Cause> rawBytes(const Inquiry& inquiry) {
    const Operand* given = dataOperand(*inquiry.failed);
    const Tensor* items = firstSeen(inquiry);
    if (!inquiry.is({code::ReshapeMismatch}) || !given || !items || !calls(given->type->maker, "decode_raw"))
        return std::nullopt;
    const StepPtr& decode = given->type->maker;
    if (items->dtype() == DType::UInt8) {
        const std::string_view bytes(reinterpret_cast<const char*>(items->data<std::uint8_t>()), items->size());
        if (const std::optional<ImageFormat> format = imageFormatOf(bytes))
            return inquiry.blame(decode, fmt::format("takes the bytes of a {} file for pixels", nameOf(*format)),
                                 "does not decode the image");
    }
    const auto shape = std::ranges::find(inquiry.fault.seen, "shape", &std::pair<std::string, Tensor>::first);
    const std::vector<Index> sizes = shape != inquiry.fault.seen.end()
                                         ? shape->second.integers()
                                         : statedShape(*inquiry.failed).value_or(std::vector<Index>{-1});
    const Index needed = StaticShape(std::vector<Dim>(sizes.begin(), sizes.end())).count().value_or(0);
    for (const Index width : {1, 2, 4, 8})
        if (needed > 0 && needed * width == items->size() * static_cast<Index>(itemSize(items->dtype())))
            return inquiry.blame(decode,
                                 fmt::format("reads {}, but the record has {} for each item", nameOf(items->dtype()),
                                             counted(width, "byte")),
                                 "reads another dtype");
    return std::nullopt;
}

std::optional<Cause> shiftedIndices(const Inquiry& inquiry) {
    const Operand* indices = inquiry.is({code::IndexOutOfRange}) ? inquiry.failed->operand("indices") : nullptr;
    const StepPtr shift = indices && indices->type ? uncast(*indices).type->maker : nullptr;
    if (!calls(shift, "__add__ __sub__") || !numberOf(shift->operand(1)) || shift->stage == 0)
        return std::nullopt;
    return inquiry.blame(shift, fmt::format("shifts the indices by {}", *numberOf(shift->operand(1))),
                         "shifts the indices");
}

} // namespace

std::optional<Cause> causeInValues(const Inquiry& inquiry) {
    if (!inquiry.failed || !inquiry.stage)
        return std::nullopt;
    for (const auto rule : {header, columns, names, unsplitText, rawBytes, shiftedIndices})
        if (std::optional<Cause> cause = rule(inquiry))
            return cause;
    return std::nullopt;
}

} // namespace shapescope::checks
