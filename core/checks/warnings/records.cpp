#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/checks/features.h"
#include "core/checks/files.h"
#include "core/checks/warnings/warnings.h"
#include "core/tensor/composite.h"

// Records that are read in another way than they were written, without an error.

namespace shapescope::checks {
namespace {

void absentFeature(const Facts& facts, Warnings& warnings, const FlowValue& op) {
    const std::vector<DeclaredFeature> features = declaredFeatures(*op.step);
    std::vector<Bytes> records;
    for (const Tensor& sample : facts.samplesOf(*op.data))
        for (Index i = 0; sample.dtype() == DType::String && i < std::min<Index>(sample.size(), 8); ++i)
            records.push_back(sample.data<Bytes>()[i]);
    if (records.empty() || op.output >= std::ssize(features))
        return;
    const DeclaredFeature& feature = features[op.output];
    const Operand* fallback = feature.field("default_value");
    const bool isRequired = fallback && fallback->text == "None" && numberOf(feature.field("allow_missing")) != 1.0;
    if (isRequired || (feature.isRagged() && feature.field("value_key")->text != "None") ||
        std::ranges::any_of(records, [&](const Bytes& record) { return holds(record.view(), feature); }))
        return;
    // A feature with a default may be left out of the data on purpose, unless the records hold a near miss.
    const std::optional<Proposal> proposal = respelling(*op.step, feature, records[0].view());
    const ComponentObservation* seen = facts.observationOf(op);
    if ((seen && seen->least != seen->most) || (fallback && fallback->text != "None" && !proposal))
        return;
    Warning warning =
        warnings.add(code::FeatureAbsent, op,
                     fmt::format("None of the first records has {}, so it is {} in all of them", excerpt(feature.key),
                                 feature.field("shape") && fallback->text != "None" ? "the default" : "empty"));
    if (!heldFeatures(records[0].view(), feature.part).empty())
        warning.helping("The first record holds " + exampleText(records[0].view()));
    if (const Span& made = feature.spec->made)
        warning->cause =
            Cause{{op.stage, made.line(), made}, "the feature is declared here", "declares the feature", op.step};
    if (proposal)
        warning->proposals.push_back(*proposal);
}

/// The bytes [from, to) of a record that an op cuts out.
struct Cut {
    const FlowValue* op = nullptr;
    Index from = 0;
    Index to = 0;
};

/// Those of all the ops that read a record's bytes; empty if one reads them in another way.
std::vector<Cut> cutsOf(const Facts& facts, const FlowValue& bytes, Index length) {
    const auto inside = [&](double at) { return std::min(length, static_cast<Index>(at) + (at < 0 ? length : 0)); };
    std::vector<Cut> cuts;
    for (const FlowValue* op : facts.formsOf(bytes)) {
        if (&unwrapped(*op) == &bytes || !op->data || &unwrapped(*op->data) != &bytes)
            continue;
        const std::optional<double> begin = op->number(Attr::Begin), end = op->number(Attr::End),
                                    size = op->number(Attr::Size);
        if (!begin || (!end && !size) || op->data->type.rank() > 1)
            return {};
        cuts.push_back({op, inside(*begin), end ? inside(*end) : *size < 0 ? length : inside(*begin + *size)});
    }
    return cuts;
}

void shiftedBytes(const Facts& facts, Warnings& warnings, const FlowValue& decode) {
    const std::vector<Tensor>& samples = facts.samplesOf(decode);
    if (samples.empty() || samples[0].rank() != 1 || !facts.flow.stage(decode.stage).source().is(OpKind::FixedRecords))
        return;
    const Index length = samples[0].size();
    const std::vector<Cut> cuts = cutsOf(facts, decode, length);
    const auto body = std::ranges::max_element(cuts, {}, [](const Cut& cut) { return cut.to - cut.from; });
    if (body == cuts.end() || body->to - body->from < 64 || length - (body->to - body->from) > 8)
        return;
    const auto inBody = std::ranges::find_if(
        cuts, [&](const Cut& cut) { return cut.to - cut.from <= 4 && cut.from >= body->from && cut.to <= body->to; });
    if (const Index unread = length - std::ranges::max(cuts, {}, &Cut::to).to; unread > 0)
        warnings
            .add(code::BytesMisread, *body->op,
                 fmt::format("The last {} of each record of {} {} never read{}, so the data is shifted",
                             counted(unread, "byte"), grouped(length), unread == 1 ? "is" : "are",
                             inBody == cuts.end() ? "" : fmt::format(", and byte {} is read twice", inBody->from)))
            .replacing("Read up to the end of the record", *body->op, fmt::format("$[{}:]", body->from + unread));
    else if (inBody != cuts.end() && std::ranges::min(cuts, {}, &Cut::from).from > 0)
        warnings.add(
            code::BytesMisread, *inBody->op,
            fmt::format("Byte {} is a part of the image too, and the record's first byte is never read", inBody->from));
}

void otherDType(const Facts& facts, Warnings& warnings, const FlowValue& decode) {
    const auto isImage = [&](const FlowValue* form) { return facts.hasPixels(*form); };
    const DType dtype = decode.type.dtype;
    const ValueRange range = dtype == DType::Int8 || isFloating(dtype) ? facts.rangeOf(decode) : ValueRange();
    const bool isSigned =
        dtype == DType::Int8 && range.least < 0 && std::ranges::any_of(facts.formsOf(decode), isImage);
    if (isSigned || (range.count >= 16 && range.most > 1e25 && range.least < -1e25))
        warnings
            .add(code::BytesMisread, decode,
                 isSigned ? "Pixels are read as signed bytes, so those above 127 turn negative"
                          : fmt::format("Read as {} the bytes span {}, so they were written in another dtype",
                                        nameOf(dtype), range.text()))
            .setting("Read them as uint8", decode, "out_type", "tf.uint8");
}

void cutCharacters(const Facts& facts, Warnings& warnings, const FlowValue& op) {
    const auto isWhole = [](const Tensor& sample) {
        return std::ranges::all_of(storedValues(sample).values<Bytes>(),
                                   [](const Bytes& text) { return isUtf8(text.view()); });
    };
    const std::vector<Tensor>& given = facts.samplesOf(*op.operands[0]);
    if (given.empty() || !std::ranges::all_of(given, isWhole) || std::ranges::all_of(facts.samplesOf(op), isWhole) ||
        facts.flow.stage(op.stage).source().is(OpKind::FixedRecords))
        return;
    Warning warning = warnings.add(
        code::BytesMisread, op,
        fmt::format("{} counts bytes, and so cuts a character of several bytes apart", spellingOf(*op.step)));
    if (op.is(OpKind::Substring))
        warning.setting("Count characters", op, "unit", "\"UTF8_CHAR\"");
    else
        warning.helping("tf.strings.unicode_split keeps characters whole");
}

/// A dict gives a field the name that the header has for another one.
void misnamedColumn(const Facts& facts, Warnings& warnings, const FlowValue& field) {
    const FlowStage& source = facts.flow.stage(field.stage).source();
    const FlowValues components = facts.componentsOf(field);
    const auto named = std::ranges::find_if(components, [&](const FlowValue* one) {
        const Structure& nest = facts.flow.stage(one->stage).type->element.structure;
        return !nest.keys.empty() || (!nest.items.empty() && !nest.items[0].keys.empty());
    });
    if (named == components.end() || !source.is(OpKind::TextLines) ||
        firstLineOf(source, *field.step) != FirstLine::Header)
        return;
    std::vector<std::string> header;
    try {
        header = firstRows(source.file, ',', 1).at(0);
    } catch (const Error&) { // With another delimiter, its quotes may not stand where they must.
        return;
    }
    const std::string path = facts.flow.stage((*named)->stage).type->element.structure.paths()[(*named)->output];
    const std::string name(split(path, '/').back());
    const auto isField = [&](const FlowValue* one) { return one->step == field.step; };
    const auto isSaid = [&](const Diagnostic& other) { return other.place.span == field.step->span; };
    if (std::ranges::count_if(facts.values(OpKind::DecodeCsv), isField) == std::ssize(header) &&
        header[field.output] != name && std::ranges::count(header, name) > 0 &&
        std::ranges::none_of(warnings.found, isSaid))
        warnings
            .add(code::HeaderMismatch, field,
                 fmt::format("Column {} is named {} here, but {} in the header", field.output, excerpt(name),
                             excerpt(header[field.output])))
            .helping("The header is " + joined(header));
}

void headers(const Facts& facts, Warnings& warnings) {
    constexpr auto dropsData = "The first line is a row like the others, but is dropped as a header";
    constexpr auto keepsHeader = "The first line is a header, but is read as a row";
    const auto droppingAfter = [&](const FlowStage& source) {
        FlowStages stages = matching(facts.flow.downstreamOf(source), {OpKind::Skip, Trait::Drops});
        std::erase_if(stages, [&](const FlowStage* one) { return one->isBuilt && facts.keepsAll(*one); });
        return stages;
    };
    for (const FlowStage* source : facts.stages(OpKind::CsvRows)) {
        const bool skips = numberOf(source->step->operand("header")) == 1.0;
        const FirstLine first = firstLineOf(*source, *source->step);
        if (skips ? first == FirstLine::Data : first == FirstLine::Header && droppingAfter(*source).empty())
            warnings.add(code::HeaderMismatch, *source, skips ? dropsData : keepsHeader)
                .setting(skips ? "Keep the first line" : "Skip the header", *source, "header",
                         skips ? "False" : "True");
    }
    for (const FlowValue* decode : facts.values({OpKind::DecodeCsv, OpKind::SplitText})) {
        const FlowStage* source =
            decode->inFunction && decode->output == 0 ? &facts.flow.stage(decode->stage).source() : nullptr;
        if (!source || !source->is(OpKind::TextLines))
            continue;
        const FirstLine first = firstLineOf(*source, *decode->step);
        const FlowStages dropping = droppingAfter(*source);
        // Where another part takes the first line, it is not lost.
        const auto readsPast = [&](const FlowStage* end) { return end->reads(*source) && !end->reads(*dropping[0]); };
        if (first == FirstLine::Header && dropping.empty())
            warnings.add(code::HeaderMismatch, *source, keepsHeader)
                .fixedBy(
                    "Skip the header",
                    [id = source->id](Rewrite& edit) {
                        edit.insertAfter(id, "skip", {{"count", "1"}});
                    },
                    "The first line is dropped");
        else if (first == FirstLine::Data && !dropping.empty() && dropping[0]->is(OpKind::Skip) &&
                 facts.orderOf(*dropping[0]).records.of == source && facts.orderOf(*dropping[0]).records.begin == 1 &&
                 std::ranges::none_of(facts.ends(), readsPast))
            warnings.add(code::HeaderMismatch, *dropping[0], dropsData)
                .fixedBy("Keep the first line", [id = dropping[0]->id](Rewrite& edit) { edit.remove(id); });
    }
}

} // namespace

void checkRecords(const Facts& facts, Warnings& warnings) {
    const auto forEach = [&](const OpPattern& pattern, auto check) {
        for (const FlowValue* op : facts.values(pattern))
            if (op->inFunction && op->isWritten && op->data && facts.hasSamples())
                check(facts, warnings, *op);
    };
    forEach(OpKind::ParseExample, absentFeature);
    forEach(OpKind::DecodeRaw, shiftedBytes);
    forEach(OpKind::DecodeRaw, otherDType);
    forEach({OpKind::Substring, OpKind::SplitBytes}, cutCharacters);
    forEach(OpKind::DecodeCsv, misnamedColumn);
    if (facts.hasSamples() && facts.flow.run.failures.empty())
        headers(facts, warnings);
}

} // namespace shapescope::checks
