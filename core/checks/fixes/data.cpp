#include "core/base/text.h"
#include "core/checks/files.h"
#include "core/checks/fixes/proposals.h"
#include "core/formats/byte_reader.h"

#include <algorithm>

// Repairs of how files and their records are read.

namespace shapescope::checks {
namespace {

/// The source that the failing stage reads, or is.
const FlowStage* sourceOf(const FixContext& context) {
    const FlowStage* source = context.stage ? &context.stage->source() : nullptr;
    return source && source->step ? source : nullptr;
}

void containers(FixContext& context, const FlowStage& source) {
    if (context.is({code::WrongCompression}) && context.call && context.call->operand("compression_type") &&
        !context.flow.stageAt(context.call))
        for (const char* code : {"", "\"GZIP\"", "\"ZLIB\""})
            context.proposeArgument(context.call, "compression_type", code);
    const std::string& path = source.file;
    if (path.empty())
        return;
    if (context.is({code::FileCorrupt}) && context.atStage(OpKind::TfRecords) &&
        (path.ends_with(".txt") || path.ends_with(".csv")))
        context.propose("Read the file line by line", [number = source.id](Rewrite& edit) {
            edit.changeStage(number, "TextLineDataset", "filenames");
        });
    if (context.is({code::WrongCompression, code::FileCorrupt}) && source.step->operand("compression_type")) {
        const std::string_view actual = nameOf(compressionOf(path));
        context.proposeArgument(source.step, "compression_type", actual.empty() ? "" : fmt::format("\"{}\"", actual));
    }
    const auto length = static_cast<Index>(numberOf(source.step->operand("record_bytes")).value_or(0));
    if (length <= 0 || !context.is({code::RecordSize, code::ReshapeMismatch}))
        return;
    const Index size = fileSize(path);
    for (const Index other : {length + 1, length - 1, length + 2, length - 2, length + 4})
        if (other > 0 && size % other == 0)
            context.proposeArgument(source.step, "record_bytes", std::to_string(other));
    if (size % length != 0 && size % length <= 64)
        context.proposeArgument(source.step, "header_bytes", std::to_string(size % length),
                                fmt::format("The first {} of the file are skipped", counted(size % length, "byte")));
}

/// A default that reads every value of the column below the first row.
std::string defaultFor(const Rows& rows, std::size_t column) {
    std::string fallback = "0";
    for (const std::vector<std::string>& row : std::span(rows).subspan(1)) {
        if (column < row.size() && row[column].find_first_not_of("+-.0123456789eE ") != std::string::npos)
            return "\"\"";
        if (column < row.size() && row[column].find_first_of(".eE") != std::string::npos)
            fallback = "0.0";
    }
    return fallback;
}

void tables(FixContext& context, const FlowStage& source) {
    if (!calls(context.call, {OpKind::DecodeCsv, OpKind::CsvRows}))
        return;
    const StepPtr& call = context.call;
    const Operand* defaults = passed(*call, call->is(Trait::LoadsBatches) ? "column_defaults" : "record_defaults");
    const Operand* item = !context.suspects.empty() && context.suspects[0].operand->name.ends_with(']')
                              ? context.suspects[0].operand
                              : nullptr;
    const auto replaceItem = [&](std::string title, const std::string& code, std::string cost = {}) {
        const auto position = item - defaults->items.data();
        const auto isIt = [&](const Operand& other) { return other.made == item->made; };
        if (position < 0 || position >= std::ssize(defaults->items))
            return;
        if (item->made && std::ranges::count_if(defaults->items, isIt) == 1 && defaults->made.contains(item->made))
            context.proposeText(title, item->made, code, cost);
        else
            context.proposeWrap(title, *defaults, fmt::format("[*$[:{}], {}, *$[{}:]]", position, code, position + 1),
                                cost);
    };
    if (context.is({code::CsvDefaultRank}) && defaults)
        context.proposeWrap("Give each default one axis", *defaults, "[tf.reshape(default, [-1]) for default in $]");
    if (context.is({code::CsvMissingField}) && item && defaults) {
        const std::string code =
            item->text.find("float") != std::string::npos || (item->type && isFloating(item->type->dtype)) ? "0.0"
            : item->text.find("string") != std::string::npos                                               ? "\"\""
                                                                                                           : "0";
        replaceItem("Give the column a default", code, fmt::format("Empty fields become {}", code));
    }
    const std::string path = source.is({OpKind::TextLines, OpKind::CsvRows}) ? source.file : "";
    const Operand* delimiter = call->operand("field_delim");
    if (path.empty() || !defaults || !delimiter->constant || delimiter->constant->stringAt().size() != 1)
        return;
    const Rows rows = firstRows(path, delimiter->constant->stringAt()[0], 200);
    if (rows.empty())
        return;
    const Operand* selected = passed(*call, "select_cols");
    if (selected && selected->constant && selected->constant->dtype() == DType::String) {
        std::vector<Index> positions;
        for (Index i = 0; i < selected->constant->size(); ++i)
            positions.push_back(std::ranges::find(rows[0], selected->constant->stringAt(i)) - rows[0].begin());
        context.proposeArgument(call, "select_cols", codeOf(positions));
    }
    if (context.is({code::CsvFieldCount}) && !selected) {
        for (const std::string_view other : {",", ";", "\t", "|", " "})
            if (rows[0].size() == 1)
                context.proposeArgument(call, "field_delim", pythonQuoted(other));
        if (rows[0].size() > defaults->items.size()) {
            std::vector<std::string> added;
            for (std::size_t column = defaults->items.size(); column < rows[0].size(); ++column)
                added.push_back(defaults->items.empty() || defaultFor(rows, column) != "0" ||
                                        defaults->items.back().text.find('.') == std::string::npos
                                    ? defaultFor(rows, column)
                                    : "0.0");
            context.proposeWrap(fmt::format("Read all {} columns", rows[0].size()), *defaults,
                                fmt::format("[*$, {}]", joined(added)));
            context.proposeArgument(
                call, "select_cols", fmt::format("list(range({}))", defaults->items.size()),
                fmt::format("The last {} not read",
                            added.size() == 1 ? "column is" : counted(std::ssize(added), "column") + " are"));
        } else if (rows[0].size() > 1) {
            context.proposeWrap(fmt::format("Expect {} columns", rows[0].size()), *defaults,
                                fmt::format("$[:{}]", rows[0].size()));
        }
    }
    if (context.is({code::CsvBadField}) && item) {
        const auto position = static_cast<std::size_t>(item - defaults->items.data());
        const std::vector<Index> columns = integersOf(selected);
        const std::string code = defaultFor(rows, position < columns.size() ? columns[position] : position);
        if (code != item->text)
            replaceItem(fmt::format("Read the column as {}", code == "0.0" ? "float32"
                                                             : code == "0" ? "int32"
                                                                           : "text"),
                        code);
    }
}

void headerLines(FixContext& context, const FlowStage& source) {
    if (!context.is({code::CsvBadField, code::NotANumber, code::FileMissing}))
        return;
    if (const FlowStage* skip = calls(context.culprit, OpKind::Skip) ? context.flow.stageAt(context.culprit) : nullptr)
        context.propose(
            "Skip the header of each file",
            [skip, step = source.step](Rewrite& edit) {
                edit.replace(step->span, fmt::format("tf.data.Dataset.from_tensor_slices({}).flat_map(lambda name: "
                                                     "tf.data.TextLineDataset(name).skip(1))",
                                                     step->operand(0)->span.text()));
                edit.remove(skip->id);
            },
            "The first line of each file is dropped");
    else if (context.culprit == source.step && source.is(OpKind::CsvRows))
        context.proposeArgument(source.step, "header", "True", "The first line is dropped");
    else if (context.culprit == source.step && source.is(OpKind::TextLines))
        context.propose(
            "Skip the header",
            [number = source.id](Rewrite& edit) {
                edit.insertAfter(number, "skip", {{"count", "1"}});
            },
            "The first line is dropped");
}

void patterns(FixContext& context, const FlowStage& source) {
    const Operand* given = source.is(OpKind::ListFiles) ? passed(*source.step, "file_pattern") : nullptr;
    if (!given || !given->constant || given->constant->size() != 1 || given->constant->dtype() != DType::String ||
        (context.culprit != source.step && context.call != source.step))
        return;
    const std::string pattern(given->constant->stringAt());
    const std::size_t name = pattern.rfind('/') + 1;
    const std::size_t dot = pattern.find('.', name);
    const auto propose = [&](const std::string& other, std::string cost = {}) {
        context.proposeArgument(source.step, given->name, pythonQuoted(other), std::move(cost));
    };
    if (context.is({code::FileMissing}))
        propose(pattern.substr(0, name) + "*/" + pattern.substr(name));
    if (context.is({code::FileMissing, code::NotAnImage}) && (dot != std::string::npos || pattern.ends_with('*')))
        for (const char* extension : {".png", ".jpg", ".jpeg"})
            propose(pattern.substr(0, dot) + extension, "Files with other endings are left out");
    if (context.is({code::FileCorrupt}))
        context.propose("Read the records of the files", [number = source.id](Rewrite& edit) {
            edit.insertAfter(number, "flat_map", {{"map_func", "tf.data.TFRecordDataset"}});
        });
}

void names(FixContext& context) {
    if (!context.is({code::FileMissing}) || !calls(context.culprit, {OpKind::Add, OpKind::JoinText}))
        return;
    const StepPtr& builder = context.culprit;
    if (calls(builder, OpKind::JoinText))
        context.proposeArgument(builder, "separator", "\"/\"");
    for (const Operand& part : builder->operands)
        if (!part.type && part.span && part.constant && part.span.begin == builder->span.begin)
            context.proposeText("Put a slash after the folder", part.span, filledIn("$ + \"/\"", part.span.text()));
}

void texts(FixContext& context) {
    if (!context.is({code::IndexOutOfRange, code::NotANumber, code::ReshapeMismatch, code::ShapeMismatch}))
        return;
    const Operand* text = calls(context.call, OpKind::ToNumber) ? dataOperand(*context.call) : nullptr;
    if (text && !context.fault.seen.empty() && context.fault.seen[0].second.size() > 0) {
        const std::string_view seen = context.fault.seen[0].second.stringAt();
        const std::size_t dot = seen.rfind('.');
        if (dot != std::string_view::npos && dot + 1 < seen.size() &&
            std::isalpha(static_cast<unsigned char>(seen[dot + 1])))
            context.proposeWrap("Leave out the extension", *text, R"(tf.strings.regex_replace($, r"\.\w+\z", ""))");
        else if (dot != std::string_view::npos)
            context.proposeArgument(context.call, "out_type", "tf.float32");
    }
    if (const StepPtr& cut = context.culprit;
        calls(cut, OpKind::SplitText) && !calls(context.call, OpKind::AssertShape))
        for (const std::string_view separator : {"/", ",", " ", "\t", ";", "|", "_"})
            if (const Operand* given = cut->operand(1); given)
                context.proposeArgument(cut, given->name, pythonQuoted(separator));
}

void imageFiles(FixContext& context) {
    if (const StepPtr& raw = context.culprit; calls(raw, OpKind::DecodeRaw) && context.is({code::ReshapeMismatch}))
        context.proposeText("Decode the image", raw->span,
                            filledIn("tf.io.decode_image($, expand_animations=False)", raw->operand(0)->span.text()));
    const Operand* bytes = context.call ? dataOperand(*context.call) : nullptr;
    if (!bytes || !context.is({code::NotAnImage}))
        return;
    if (!findInHistory(*bytes->type, OpKind::ReadFile) && !findInHistory(*bytes->type, OpKind::ParseExample))
        context.proposeWrap("Read the file first", *bytes, "tf.io.read_file($)");
    if (findInHistory(*bytes->type, OpKind::ParseExample))
        context.proposeText("Read the bytes as raw pixels", context.call->span,
                            filledIn("tf.io.decode_raw($, tf.uint8)", bytes->span.text()));
}

} // namespace

void proposeForData(FixContext& context) {
    try {
        if (const FlowStage* source = sourceOf(context)) {
            containers(context, *source);
            headerLines(context, *source);
            patterns(context, *source);
            tables(context, *source);
        }
    } catch (const Error&) { // A file that cannot be read suggests nothing.
    }
    names(context);
    texts(context);
    imageFiles(context);
}

} // namespace shapescope::checks
