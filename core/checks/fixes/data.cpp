#include "core/base/text.h"
#include "core/checks/files.h"
#include "core/checks/fixes/proposals.h"
#include "core/formats/byte_reader.h"

#include <algorithm>

// Repairs of how files and their records are read.

namespace shapescope::checks {
namespace {

/// The source that the failing stage reads, or is.
const TracedStage* sourceOf(const Trouble& trouble) {
    const TracedStage* source = trouble.stage ? laneOf(trouble.plan, *trouble.stage).back() : nullptr;
    return source && source->step ? source : nullptr;
}

void containers(Trouble& trouble, const TracedStage& source) {
    if (trouble.is({code::WrongCompression}) && trouble.call && trouble.call->operand("compression_type") &&
        !stageAt(trouble.plan, trouble.call))
        for (const char* code : {"", "\"GZIP\"", "\"ZLIB\""})
            trouble.proposeArgument(trouble.call, "compression_type", code);
    const std::string path = pathOf(trouble.plan, source);
    if (path.empty())
        return;
    if (trouble.is({code::FileCorrupt}) && trouble.atStage("TFRecordDataset") &&
        (path.ends_with(".txt") || path.ends_with(".csv")))
        trouble.propose("Read the file line by line", [number = source.number](Rewrite& edit) {
            edit.changeStage(number, "TextLineDataset", "filenames");
        });
    if (trouble.is({code::WrongCompression, code::FileCorrupt}) && source.step->operand("compression_type")) {
        const std::string_view actual = nameOf(compressionOf(path));
        trouble.proposeArgument(source.step, "compression_type", actual.empty() ? "" : fmt::format("\"{}\"", actual));
    }
    const auto length = static_cast<Index>(numberOf(source.step->operand("record_bytes")).value_or(0));
    if (length <= 0 || !trouble.is({code::RecordSize, code::ReshapeMismatch}))
        return;
    const Index size = fileSize(path);
    for (const Index other : {length + 1, length - 1, length + 2, length - 2, length + 4})
        if (other > 0 && size % other == 0)
            trouble.proposeArgument(source.step, "record_bytes", std::to_string(other));
    if (size % length != 0 && size % length <= 64)
        trouble.proposeArgument(source.step, "header_bytes", std::to_string(size % length),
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

void tables(Trouble& trouble, const TracedStage& source) {
    if (!calls(trouble.call, "decode_csv CsvDataset make_csv_dataset"))
        return;
    const StepPtr& call = trouble.call;
    const Operand* defaults = passed(*call, calls(call, "make_csv_dataset") ? "column_defaults" : "record_defaults");
    const Operand* item = !trouble.accused.empty() && trouble.accused[0].operand->name.ends_with(']')
                              ? trouble.accused[0].operand
                              : nullptr;
    const auto replaceItem = [&](std::string title, const std::string& code, std::string cost = {}) {
        const auto position = item - defaults->items.data();
        const auto isIt = [&](const Operand& other) { return other.made == item->made; };
        if (position < 0 || position >= std::ssize(defaults->items))
            return;
        if (item->made && std::ranges::count_if(defaults->items, isIt) == 1 && defaults->made.contains(item->made))
            trouble.proposeText(title, item->made, code, cost);
        else
            trouble.proposeWrap(title, *defaults, fmt::format("[*$[:{}], {}, *$[{}:]]", position, code, position + 1),
                                cost);
    };
    if (trouble.is({code::CsvDefaultRank}) && defaults)
        trouble.proposeWrap("Give each default one axis", *defaults, "[tf.reshape(default, [-1]) for default in $]");
    if (trouble.is({code::CsvMissingField}) && item && defaults) {
        const std::string code =
            item->text.find("float") != std::string::npos || (item->type && isFloating(item->type->dtype)) ? "0.0"
            : item->text.find("string") != std::string::npos                                               ? "\"\""
                                                                                                           : "0";
        replaceItem("Give the column a default", code, fmt::format("Empty fields become {}", code));
    }
    const std::string path =
        isStage(source, "TextLineDataset CsvDataset make_csv_dataset") ? pathOf(trouble.plan, source) : "";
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
        trouble.proposeArgument(call, "select_cols", codeOf(positions));
    }
    if (trouble.is({code::CsvFieldCount}) && !selected) {
        for (const std::string_view other : {",", ";", "\t", "|", " "})
            if (rows[0].size() == 1)
                trouble.proposeArgument(call, "field_delim", pythonQuoted(other));
        if (rows[0].size() > defaults->items.size()) {
            std::vector<std::string> added;
            for (std::size_t column = defaults->items.size(); column < rows[0].size(); ++column)
                added.push_back(defaults->items.empty() || defaultFor(rows, column) != "0" ||
                                        defaults->items.back().text.find('.') == std::string::npos
                                    ? defaultFor(rows, column)
                                    : "0.0");
            trouble.proposeWrap(fmt::format("Read all {} columns", rows[0].size()), *defaults,
                                fmt::format("[*$, {}]", joined(added)));
            trouble.proposeArgument(
                call, "select_cols", fmt::format("list(range({}))", defaults->items.size()),
                fmt::format("The last {} not read",
                            added.size() == 1 ? "column is" : counted(std::ssize(added), "column") + " are"));
        } else if (rows[0].size() > 1) {
            trouble.proposeWrap(fmt::format("Expect {} columns", rows[0].size()), *defaults,
                                fmt::format("$[:{}]", rows[0].size()));
        }
    }
    if (trouble.is({code::CsvBadField}) && item) {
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

void headerLines(Trouble& trouble, const TracedStage& source) {
    if (!trouble.is({code::CsvBadField, code::NotANumber, code::FileMissing}))
        return;
    if (const TracedStage* skip = calls(trouble.culprit, "skip") ? stageAt(trouble.plan, trouble.culprit) : nullptr)
        trouble.propose(
            "Skip the header of each file",
            [skip, step = source.step](Rewrite& edit) {
                edit.replace(step->span, fmt::format("tf.data.Dataset.from_tensor_slices({}).flat_map(lambda name: "
                                                     "tf.data.TextLineDataset(name).skip(1))",
                                                     step->operand(0)->span.text()));
                edit.remove(skip->number);
            },
            "The first line of each file is dropped");
    else if (trouble.culprit == source.step && isStage(source, "CsvDataset"))
        trouble.proposeArgument(source.step, "header", "True", "The first line is dropped");
    else if (trouble.culprit == source.step && isStage(source, "TextLineDataset"))
        trouble.propose(
            "Skip the header",
            [number = source.number](Rewrite& edit) {
                edit.insertAfter(number, "skip", {{"count", "1"}});
            },
            "The first line is dropped");
}

void patterns(Trouble& trouble, const TracedStage& source) {
    const Operand* given = isStage(source, "list_files") ? passed(*source.step, "file_pattern") : nullptr;
    if (!given || !given->constant || given->constant->size() != 1 || given->constant->dtype() != DType::String ||
        (trouble.culprit != source.step && trouble.call != source.step))
        return;
    const std::string pattern(given->constant->stringAt());
    const std::size_t name = pattern.rfind('/') + 1;
    const std::size_t dot = pattern.find('.', name);
    const auto propose = [&](const std::string& other, std::string cost = {}) {
        trouble.proposeArgument(source.step, given->name, pythonQuoted(other), std::move(cost));
    };
    if (trouble.is({code::FileMissing}))
        propose(pattern.substr(0, name) + "*/" + pattern.substr(name));
    if (trouble.is({code::FileMissing, code::NotAnImage}) && (dot != std::string::npos || pattern.ends_with('*')))
        for (const char* extension : {".png", ".jpg", ".jpeg"})
            propose(pattern.substr(0, dot) + extension, "Files with other endings are left out");
    if (trouble.is({code::FileCorrupt}))
        trouble.propose("Read the records of the files", [number = source.number](Rewrite& edit) {
            edit.insertAfter(number, "flat_map", {{"map_func", "tf.data.TFRecordDataset"}});
        });
}

void names(Trouble& trouble) {
    if (!trouble.is({code::FileMissing}) || !calls(trouble.culprit, "__add__ __radd__ join"))
        return;
    const StepPtr& builder = trouble.culprit;
    if (calls(builder, "join"))
        trouble.proposeArgument(builder, "separator", "\"/\"");
    for (const Operand& part : builder->operands)
        if (!part.type && part.span && part.constant && part.span.begin == builder->span.begin)
            trouble.proposeText("Put a slash after the folder", part.span, filledIn("$ + \"/\"", part.span.text()));
}

void texts(Trouble& trouble) {
    if (!trouble.is({code::IndexOutOfRange, code::NotANumber, code::ReshapeMismatch, code::ShapeMismatch}))
        return;
    const Operand* text = calls(trouble.call, "to_number string_to_number") ? dataOperand(*trouble.call) : nullptr;
    if (text && !trouble.fault.seen.empty() && trouble.fault.seen[0].second.size() > 0) {
        const std::string_view seen = trouble.fault.seen[0].second.stringAt();
        const std::size_t dot = seen.rfind('.');
        if (dot != std::string_view::npos && dot + 1 < seen.size() &&
            std::isalpha(static_cast<unsigned char>(seen[dot + 1])))
            trouble.proposeWrap("Leave out the extension", *text, R"(tf.strings.regex_replace($, r"\.\w+\z", ""))");
        else if (dot != std::string_view::npos)
            trouble.proposeArgument(trouble.call, "out_type", "tf.float32");
    }
    if (const StepPtr& cut = trouble.culprit; calls(cut, "split string_split") && !calls(trouble.call, assertingVerbs))
        for (const std::string_view separator : {"/", ",", " ", "\t", ";", "|", "_"})
            if (const Operand* given = cut->operand(1); given && cut->op.find("string") != std::string::npos)
                trouble.proposeArgument(cut, given->name, pythonQuoted(separator));
}

void imageFiles(Trouble& trouble) {
    if (const StepPtr& raw = trouble.culprit; calls(raw, "decode_raw") && trouble.is({code::ReshapeMismatch}))
        trouble.proposeText("Decode the image", raw->span,
                            filledIn("tf.io.decode_image($, expand_animations=False)", raw->operand(0)->span.text()));
    const Operand* bytes = trouble.call ? dataOperand(*trouble.call) : nullptr;
    if (!bytes || !trouble.is({code::NotAnImage}))
        return;
    if (!findInHistory(*bytes->type, "read_file") && !findInHistory(*bytes->type, parsingVerbs))
        trouble.proposeWrap("Read the file first", *bytes, "tf.io.read_file($)");
    if (findInHistory(*bytes->type, parsingVerbs))
        trouble.proposeText("Read the bytes as raw pixels", trouble.call->span,
                            filledIn("tf.io.decode_raw($, tf.uint8)", bytes->span.text()));
}

} // namespace

void proposeForData(Trouble& trouble) {
    try {
        if (const TracedStage* source = sourceOf(trouble)) {
            containers(trouble, *source);
            headerLines(trouble, *source);
            patterns(trouble, *source);
            tables(trouble, *source);
        }
    } catch (const Error&) { // A file that cannot be read suggests nothing.
    }
    names(trouble);
    texts(trouble);
    imageFiles(trouble);
}

} // namespace shapescope::checks
