#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/checks/features.h"
#include "core/checks/files.h"
#include "core/checks/warnings/survey.h"
#include "core/tensor/composite.h"

#include <algorithm>

// Records that are read in another way than they were written, without an error.

namespace shapescope::checks {
namespace {

/// The strings that a call gets for the first few elements, batched or not.
std::vector<Bytes> stringsOf(const Survey& survey, const Step& call) {
    std::vector<Bytes> strings;
    for (const Tensor& sample : survey.samplesOf(call, call.operand(0)))
        for (Index i = 0; sample.dtype() == DType::String && i < std::min<Index>(sample.size(), 8); ++i)
            strings.push_back(sample.data<Bytes>()[i]);
    return strings;
}

void absentFeatures(Survey& survey) {
    for (const TracedCall* call : survey.calls(parsingVerbs)) {
        const std::vector<Bytes> records = stringsOf(survey, *call->step);
        const std::vector<DeclaredFeature> features = declaredFeatures(*call->step);
        for (std::size_t i = 0; i < features.size() && !records.empty(); ++i) {
            const DeclaredFeature& feature = features[i];
            const Operand* fallback = feature.field("default_value");
            const bool isRequired =
                fallback && fallback->text == "None" && numberOf(feature.field("allow_missing")) != 1.0;
            const auto holdsIt = [&](const Bytes& record) { return holds(record.view(), feature); };
            if (isRequired || (feature.isRagged() && feature.field("value_key")->text != "None") ||
                std::ranges::any_of(records, holdsIt))
                continue;
            // A feature with a default may be left out of the data on purpose, unless the records hold a near miss.
            const std::optional<Proposal> proposal = respelling(*call->step, feature, records[0].view());
            const ComponentObservation* seen =
                i < call->results.size() ? survey.observationOf(call->step->stage, call->results[i].type()) : nullptr;
            if ((seen && seen->least != seen->most) || (fallback && fallback->text != "None" && !proposal))
                continue;
            Warning warning = survey.warn(
                code::FeatureAbsent, call->step,
                fmt::format("None of the first records has {}, so it is {} in all of them", excerpt(feature.key),
                            feature.field("shape") && fallback->text != "None" ? "the default" : "empty"));
            if (!heldFeatures(records[0].view(), feature.part).empty())
                warning.helping("The first record holds " + exampleText(records[0].view()));
            if (feature.spec->made)
                warning->cause = Cause{{call->step->stage, feature.spec->made.line(), feature.spec->made},
                                       "the feature is declared here",
                                       "declares the feature",
                                       call->step};
            if (proposal)
                warning->proposals.push_back(*proposal);
        }
    }
}

/// The bytes [from, to) of a record that a call cuts out.
struct Cut {
    StepPtr step;
    Index from = 0;
    Index to = 0;
};

std::optional<Cut> cutOf(const StepPtr& step, Index length) {
    const auto bound = [&](const Operand& operand, Index open) -> std::optional<Index> {
        const std::optional<double> number = numberOf(&operand);
        if (!number)
            return operand.text == "None" ? std::optional(open) : std::nullopt;
        return std::min(length, static_cast<Index>(*number < 0 ? *number + static_cast<double>(length) : *number));
    };
    const Operand* key = step->operand(1);
    std::optional<Index> from;
    std::optional<Index> to;
    if (calls(step, "__getitem__") && key->items.size() == 3 && key->items[2].text == "None") {
        from = bound(key->items[0], 0);
        to = bound(key->items[1], length);
    } else if (calls(step, "__getitem__") && key->items.empty() && (from = bound(*key, 0))) {
        to = *from + 1;
    } else if (calls(step, "slice strided_slice") && (from = bound(*key, 0)) &&
               (to = bound(*step->operand(2), length)) && calls(step, "slice")) {
        to = numberOf(step->operand(2)) == -1.0 ? length : *from + *to;
    }
    return from && to ? std::optional(Cut{step, *from, *to}) : std::nullopt;
}

void shiftedBytes(Survey& survey, const TracedCall& decode) {
    const std::vector<Tensor> samples = survey.samplesOf(decode);
    const auto isFixedLength = [](const StepPtr& step) { return calls(step, "FixedLengthRecordDataset"); };
    if (samples.empty() || samples[0].rank() != 1 ||
        std::ranges::none_of(historyOf(decode.results[0].type()), isFixedLength))
        return;
    const Index length = samples[0].size();
    std::vector<Cut> cuts;
    for (const TracedCall& call : survey.plan.trace().calls) {
        if (const Operand* given = dataOperand(*call.step); given && given->type->maker == decode.step) {
            const std::optional<Cut> cut = call.step->operand(1) ? cutOf(call.step, length) : std::nullopt;
            if (!cut)
                return;
            cuts.push_back(*cut);
        }
    }
    const auto body = std::ranges::max_element(cuts, {}, [](const Cut& cut) { return cut.to - cut.from; });
    if (body == cuts.end() || body->to - body->from < 64 || length - (body->to - body->from) > 8)
        return;
    const auto inBody = std::ranges::find_if(
        cuts, [&](const Cut& cut) { return cut.to - cut.from <= 4 && cut.from >= body->from && cut.to <= body->to; });
    const Index unread = length - std::ranges::max(cuts, {}, &Cut::to).to;
    if (unread == 0) {
        if (inBody != cuts.end() && std::ranges::min(cuts, {}, &Cut::from).from > 0)
            survey.warn(code::BytesMisread, inBody->step,
                        fmt::format("Byte {} is a part of the image too, and the record's first byte is never read",
                                    inBody->from));
        return;
    }
    const std::string moved = fmt::format("$[{}:]", body->from + unread);
    survey
        .warn(code::BytesMisread, body->step,
              fmt::format("The last {} of each record of {} {} never read{}, so the data is shifted",
                          counted(unread, "byte"), grouped(length), unread == 1 ? "is" : "are",
                          inBody == cuts.end() ? "" : fmt::format(", and byte {} is read twice", inBody->from)))
        .fixedBy("Read up to the end of the record", [step = body->step, moved](Rewrite& edit) {
            edit.replace(step->span, filledIn(moved, step->operand(0)->span.text()));
        });
}

void signedPixels(Survey& survey, const TracedCall& decode) {
    const auto isItsImage = [&](const TracedCall* reshape) {
        const TensorType& type = reshape->results[0].type();
        return type.rank() >= 3 && type.shape.count() >= 256 && std::ranges::count(historyOf(type), decode.step) > 0;
    };
    if (decode.results[0].dtype() == DType::Int8 && std::ranges::any_of(survey.calls("reshape"), isItsImage) &&
        Spread::of(survey.samplesOf(decode)).least < 0)
        survey
            .warn(code::BytesMisread, decode.step, "Pixels are read as signed bytes, so those above 127 turn negative")
            .fixedBy("Read them as uint8",
                     [step = decode.step](Rewrite& edit) { edit.setArgument(*step, "out_type", "tf.uint8"); });
}

void absurdFloats(Survey& survey, const TracedCall& decode) {
    const Spread spread = isFloating(decode.results[0].dtype()) ? Spread::of(survey.samplesOf(decode)) : Spread();
    if (spread.count >= 16 && spread.most > 1e25 && spread.least < -1e25)
        survey
            .warn(code::BytesMisread, decode.step,
                  fmt::format("Read as {} the bytes span {}, so they were written in another dtype",
                              nameOf(decode.results[0].dtype()), spread.text()))
            .fixedBy("Read them as uint8",
                     [step = decode.step](Rewrite& edit) { edit.setArgument(*step, "out_type", "tf.uint8"); });
}

void cutCharacters(Survey& survey) {
    for (const TracedCall* call : survey.calls("substr bytes_split")) {
        const auto isWhole = [](const Tensor& sample) {
            const Tensor& texts = storedValues(sample);
            return std::all_of(texts.data<Bytes>(), texts.data<Bytes>() + texts.size(),
                               [](const Bytes& text) { return isUtf8(text.view()); });
        };
        const std::vector<Tensor> given = survey.samplesOf(*call->step, call->step->operand(0));
        if (given.empty() || !std::ranges::all_of(given, isWhole) ||
            std::ranges::all_of(survey.samplesOf(*call), isWhole) ||
            findInHistory(call->results[0].type(), "FixedLengthRecordDataset"))
            continue;
        Warning warning = survey.warn(
            code::BytesMisread, call->step,
            fmt::format("{} counts bytes, and so cuts a character of several bytes apart", verbOf(*call->step)));
        if (calls(call->step, "substr"))
            warning.fixedBy("Count characters",
                            [step = call->step](Rewrite& edit) { edit.setArgument(*step, "unit", "\"UTF8_CHAR\""); });
        else
            warning.helping("tf.strings.unicode_split keeps characters whole");
    }
}

/// A dict gives a field the name that the header has for another one.
void misnamedColumns(Survey& survey, const TracedCall& decode) {
    const TracedStage& source = *laneOf(survey.plan, survey.plan.stage(decode.step->stage)).back();
    const DatasetType* output = survey.plan.typeOf(decode.step->stage);
    if (!output || !isStage(survey.plan.stage(decode.step->stage), "map") || !isStage(source, "TextLineDataset") ||
        firstLineOf(survey.plan, source, *decode.step) != FirstLine::Header)
        return;
    std::vector<std::string> header;
    try {
        header = firstRows(pathOf(survey.plan, source), ',', 1).at(0);
    } catch (const Error&) { // With another delimiter, its quotes may not stand where they must.
        return;
    }
    const std::vector<Symbol>& results = survey.plan.stage(decode.step->stage).functions.at(0).results;
    const std::vector<std::string> paths = output->element.structure.paths();
    for (std::size_t i = 0; i < std::min(paths.size(), results.size()) && header.size() == decode.results.size(); ++i) {
        const std::string name(split(paths[i], '/').back());
        const std::size_t column = std::ranges::find(decode.results, results[i]) - decode.results.begin();
        if (column < header.size() && header[column] != name && std::ranges::count(header, name) > 0) {
            survey
                .warn(code::HeaderMismatch, decode.step,
                      fmt::format("Column {} is named {} here, but {} in the header", column, excerpt(name),
                                  excerpt(header[column])))
                .helping("The header is " + joined(header));
            return;
        }
    }
}

void headers(Survey& survey) {
    constexpr std::string_view dropsData = "The first line is a row like the others, but is dropped as a header";
    constexpr std::string_view keepsHeader = "The first line is a header, but is read as a row";
    if (!survey.evidence.failures.empty())
        return;
    for (const TracedStage* source : survey.stages("CsvDataset make_csv_dataset")) {
        const bool skips = numberOf(source->step->operand("header")) == 1.0;
        const auto skipsLater = [](const TracedStage* stage) { return isStage(*stage, "skip filter ignore_errors"); };
        const FirstLine first = firstLineOf(survey.plan, *source, *source->step);
        if (skips ? first == FirstLine::Data
                  : first == FirstLine::Header && std::ranges::none_of(stagesAfter(survey.plan, *source), skipsLater))
            survey.warn(code::HeaderMismatch, source->step, std::string(skips ? dropsData : keepsHeader))
                .fixedBy(skips ? "Keep the first line" : "Skip the header",
                         [step = source->step, skips](Rewrite& edit) {
                             edit.setArgument(*step, "header", skips ? "False" : "True");
                         });
    }
    for (const TracedCall* decode : survey.calls("decode_csv split")) {
        const std::vector<const TracedStage*> lane = laneOf(survey.plan, survey.plan.stage(decode->step->stage));
        const TracedStage& source = *lane.back();
        if (!isStage(source, "TextLineDataset") || lane.size() < 2)
            continue;
        const FirstLine first = firstLineOf(survey.plan, source, *decode->step);
        const TracedStage* next = lane[lane.size() - 2];
        const auto drops = [](const TracedStage* stage) { return isStage(*stage, "skip filter ignore_errors"); };
        const auto readsSource = [&](const TracedStage& stage) {
            return std::ranges::count(stage.inputs, source.number) > 0;
        };
        if (first == FirstLine::Data && isStage(*next, "skip") && numberOf(next->step->operand("count")) == 1.0 &&
            std::ranges::count_if(survey.plan.stages(), readsSource) == 1)
            survey.warn(code::HeaderMismatch, next->step, std::string(dropsData))
                .fixedBy("Keep the first line", [=](Rewrite& edit) { edit.remove(next->number); });
        else if (first == FirstLine::Header && std::ranges::none_of(lane, drops) &&
                 std::ranges::none_of(stagesAfter(survey.plan, *lane.front()), drops))
            survey.warn(code::HeaderMismatch, source.step, std::string(keepsHeader))
                .fixedBy(
                    "Skip the header",
                    [number = source.number](Rewrite& edit) {
                        edit.insertAfter(number, "skip", {{"count", "1"}});
                    },
                    "The first line is dropped");
    }
}

} // namespace

void checkRecords(Survey& survey) {
    if (survey.evidence.observations.empty())
        return;
    absentFeatures(survey);
    for (const TracedCall* decode : survey.calls("decode_raw")) {
        shiftedBytes(survey, *decode);
        signedPixels(survey, *decode);
        absurdFloats(survey, *decode);
    }
    cutCharacters(survey);
    for (const TracedCall* decode : survey.calls("decode_csv"))
        misnamedColumns(survey, *decode);
    headers(survey);
}

} // namespace shapescope::checks
