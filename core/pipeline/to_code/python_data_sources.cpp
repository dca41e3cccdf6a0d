#include "core/base/text.h"
#include "core/formats/archive.h"
#include "core/formats/idx.h"
#include "core/formats/image_folder.h"
#include "core/formats/table_survey.h"
#include "core/pipeline/from_data/proposals.h"
#include "core/pipeline/to_code/source_arguments.h"
#include "core/trace/convert.h"

// Python for the sources that read arrays, folders of images and tables.

namespace shapescope {
namespace {

constexpr std::string_view npzRows = R"py(def npz_rows(path, names=None, labels=None):
    arrays = np.load(path)
    if names is None:
        names = [name for name in arrays.files if name != labels]
    names = [names] if isinstance(names, str) else names
    data = arrays[names[0]] if len(names) == 1 else {name: arrays[name] for name in names}
    return tf.data.Dataset.from_tensor_slices(data if labels is None else (data, arrays[labels])))py";

constexpr std::string_view arrayRows = R"py(def array_rows(*paths):
    """IDX is two zero bytes, a type byte, the rank, a size for each axis, then the items, all big-endian."""
    def read(path):
        with open(path, "rb") as file:
            data = file.read()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        if data.startswith(b"\x93NUMPY"):
            return np.load(io.BytesIO(data))
        kind = {8: "u1", 9: "i1", 11: "i2", 12: "i4", 13: "f4", 14: "f8"}[data[2]]
        shape = np.frombuffer(data, ">u4", data[3], offset=4)
        return np.frombuffer(data, ">" + kind, offset=4 + 4 * data[3]).astype(kind).reshape(shape)

    arrays = tuple(read(path) for path in paths)
    return tf.data.Dataset.from_tensor_slices(arrays if len(arrays) > 1 else arrays[0]))py";

constexpr std::string_view idxRows = R"py(def idx_rows(*files):
    """IDX is four bytes, a size for each axis, then the items, all big-endian."""
    def rows(path, dtype, shape, row_bytes, compression):
        records = tf.data.FixedLengthRecordDataset(path, row_bytes, 8 + 4 * len(shape), compression_type=compression)
        return records.map(lambda record: tf.reshape(tf.io.decode_raw(record, dtype, little_endian=False), shape))

    datasets = tuple([rows(*file) for file in files])
    return tf.data.Dataset.zip(datasets) if len(datasets) > 1 else datasets[0])py";

constexpr std::string_view imageFiles = R"py(def picture_files(path, class_names=None):
    def images(folder, files):
        endings = (".bmp", ".gif", ".jpeg", ".jpg", ".png")
        names = [file for file in sorted(files) if file.lower().endswith(endings) and file[0] != "."]
        return [os.path.join(folder, name) for name in names]

    if class_names is None:
        return tf.data.Dataset.from_tensor_slices(images(path, os.listdir(path)))
    paths, labels = [], []
    for label, name in enumerate(class_names):
        for folder, _, files in sorted(os.walk(os.path.join(path, name))):
            if "/." not in folder[len(path):]:
                paths += images(folder, files)
        labels += [label] * (len(paths) - len(labels))
    return tf.data.Dataset.from_tensor_slices((paths, tf.constant(labels, tf.int64))))py";

constexpr std::string_view csvRows = R"py(def csv_rows(path, columns, positions, label=None, classes=None, **layout):
    """`positions` tells where each of the columns stands in a row."""
    names = [name for _, name in sorted(zip(positions, columns))]
    dtypes = [columns[name] for name in names]
    defaults = [tf.constant([np.nan] if dtype.is_floating else [] if dtype.is_integer else [""], dtype)
                for dtype in dtypes]

    def named(*values):
        row = dict(zip(names, [tf.strings.strip(value) if value.dtype == tf.string else value for value in values]))
        if classes:
            row[label] = tf.reshape(tf.where(tf.equal(classes, row[label])), [])
        return row if label is None else ({name: row[name] for name in names if name != label}, row[label])

    return tf.data.experimental.CsvDataset(path, defaults, select_cols=sorted(positions), **layout).map(named))py";

constexpr std::string_view tableRows =
    R"py(def table_rows(path, columns, positions, missing, label=None, classes=None, field_delim=",", header=True,
               skip=0, decimal=".", use_quote_delim=True, compression_type=None):
    """Unlike CsvDataset it reads past a byte order mark, a title, empty rows, and spaces around the values."""
    def value(name, text):
        if name == label and classes:
            return classes.index(text)
        if columns[name] == tf.string:
            return text
        if columns[name].is_integer:
            return int(text)
        return np.nan if text in missing else float(text.replace(decimal, "."))

    def arranged(row):
        return row if label is None else ({name: row[name] for name in row if name != label}, row[label])

    def rows():
        with (gzip.open if compression_type else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(itertools.islice(file, skip, None), delimiter=field_delim, skipinitialspace=True,
                                quoting=csv.QUOTE_MINIMAL if use_quote_delim else csv.QUOTE_NONE)
            filled = (fields for fields in reader if "".join(fields).strip())
            for fields in itertools.islice(filled, int(header), None):
                yield arranged({name: value(name, fields[at].strip()) for name, at in zip(columns, positions)})

    specs = {name: tf.TensorSpec([], tf.int64 if name == label and classes else columns[name]) for name in columns}
    return tf.data.Dataset.from_generator(rows, output_signature=arranged(specs)))py";

void passOn(const Pipeline& pipeline, const Stage& stage, std::initializer_list<const char*> names, SourceCode& code) {
    for (const char* name : names)
        if (stage.arguments.find(name))
            code.arguments.push_back(fmt::format("{}={}", name, codeOf(pipeline, stage, name)));
}

/// The arguments of idx_rows for the file that a parameter names; nothing unless it is there, and is IDX.
std::optional<std::string> idxFileCode(const SourceArguments& arguments, const char* parameter,
                                       const std::string& code) try {
    const std::string path = arguments.onDisk(arguments.text(parameter));
    ByteReader reader = StoredFile{path}.open();
    ArrayLayout row = readIdxHeader(reader);
    row.shape = row.shape.slice(1);
    return fmt::format("({}, tf.{}, {}, {}, {})", code, nameOf(row.dtype), row.shape.text(), row.byteSize(),
                       pythonQuoted(nameOf(compressionOf(path))));
} catch (const Error&) {
    return std::nullopt;
}

struct TableFacts {
    std::vector<std::pair<std::string, DType>> columns;
    std::vector<std::string> positions;
    /// CsvDataset reads all of it as the `table` stage does.
    bool isPlain = false;
    bool isCompressed = false;
};

/// Without the file, the columns are taken to stand in the order in which they are declared.
TableFacts tableFacts(const SourceArguments& arguments) {
    TableFacts facts;
    if (const Value columns = arguments["columns"]; columns.is(Value::Kind::Dict)) {
        for (const auto& [name, dtype] : columns.entries()) {
            facts.positions.push_back(std::to_string(facts.columns.size()));
            facts.columns.emplace_back(name.isText() ? name.text() : "", toDType(dtype).value_or(DType::String));
        }
    }
    const std::string path = arguments.onDisk(arguments.text("path"));
    const TableLayout layout{(arguments.text("field_delim") + ",")[0],
                             arguments["skip"].isInteger() ? arguments["skip"].integer() : 0,
                             !arguments["header"].equals(false), !arguments["use_quote_delim"].equals(false),
                             arguments.text("decimal") == ","};
    facts.isCompressed = lowered(path).ends_with(".gz");
    try {
        TableRows rows(path, layout);
        facts.isCompressed = compressionOf(path) == Compression::Gzip;
        if (facts.columns.empty())
            for (const ColumnSurvey& found : surveyTable(path, layout, fieldsSurveyedWhileTracing).columns)
                facts.columns.emplace_back(found.name, found.dtype);
        facts.positions.clear();
        for (const auto& column : facts.columns)
            facts.positions.push_back(
                std::to_string(std::ranges::find(rows.names(), column.first) - rows.names().begin()));
        const auto spellsMissing = [](const CsvField& field) {
            return !field.text.empty() && isMissingNumber(field.text);
        };
        while (rows.isPlain() && rows.next())
            if (std::ranges::any_of(rows.fields(), spellsMissing))
                return facts;
        facts.isPlain = rows.isPlain();
    } catch (const Error&) {
        // The data may be on the machine where the script runs.
    }
    return facts;
}

} // namespace

SourceCode arraysCode(const Pipeline& pipeline, const Stage& stage) {
    const SourceArguments arguments(pipeline, stage);
    const std::string path = lowered(arguments.text("path")), labels = lowered(arguments.text("labels"));
    SourceCode code{.arguments = {codeOf(pipeline, stage, "path")}};
    if (path.ends_with(".npz")) {
        code.helper = npzRows;
        passOn(pipeline, stage, {"names", "labels"}, code);
        return code;
    }
    if (!labels.empty())
        code.arguments.push_back(codeOf(pipeline, stage, "labels"));
    std::vector<std::string> idxFiles;
    for (std::size_t i = 0; i < code.arguments.size(); ++i)
        if (const auto file = idxFileCode(arguments, i == 0 ? "path" : "labels", code.arguments[i]))
            idxFiles.push_back(*file);
    if (idxFiles.size() == code.arguments.size())
        return {{}, std::string(idxRows), idxFiles};
    if (!path.ends_with(".npy") || !(labels.empty() || labels.ends_with(".npy")))
        return {{"gzip", "io"}, std::string(arrayRows), code.arguments};
    const std::string loaded = "np.load(" + joined(code.arguments, "), np.load(") + ")";
    return {.arguments = {
                fmt::format("tf.data.Dataset.from_tensor_slices({})", labels.empty() ? loaded : "(" + loaded + ")")}};
}

SourceCode imageFilesCode(const Pipeline& pipeline, const Stage& stage) {
    const SourceArguments arguments(pipeline, stage);
    SourceCode code{{"os"}, std::string(imageFiles), {codeOf(pipeline, stage, "path")}};
    try {
        const std::vector<std::string> names =
            ImageFolder::find(arguments.onDisk(arguments.text("path")), {}).classNames;
        if (!names.empty())
            code.arguments.push_back(proposals::listCode(names));
    } catch (const Error&) {
        // The data may be on the machine where the script runs.
        code.arguments.push_back(fmt::format("sorted(os.listdir({}))", code.arguments[0]));
    }
    return code;
}

SourceCode tableCode(const Pipeline& pipeline, const Stage& stage) {
    const SourceArguments arguments(pipeline, stage);
    const TableFacts facts = tableFacts(arguments);
    std::vector<std::string> entries;
    bool namesClasses = false;
    for (const auto& [name, dtype] : facts.columns) {
        entries.push_back(fmt::format("{}: tf.{}", pythonQuoted(name), nameOf(dtype)));
        namesClasses |= dtype == DType::String && name == arguments.text("label") && !arguments["class_names"].isNone();
    }
    SourceCode code{.arguments = {codeOf(pipeline, stage, "path"), "{" + joined(entries) + "}",
                                  "[" + joined(facts.positions) + "]"}};
    if (facts.isPlain) {
        code.helper = csvRows;
        code.arguments.emplace_back(arguments["header"].equals(false) ? "header=False" : "header=True");
    } else {
        code.imports = {"csv", "gzip", "itertools"};
        code.helper = tableRows;
        code.arguments.push_back(
            proposals::listCode(std::vector<std::string>(std::begin(missingNumbers), std::end(missingNumbers))));
        passOn(pipeline, stage, {"header", "skip", "decimal"}, code);
    }
    passOn(pipeline, stage, {"label", "field_delim", "use_quote_delim"}, code);
    if (namesClasses)
        code.arguments.push_back("classes=" + codeOf(pipeline, stage, "class_names"));
    if (facts.isCompressed)
        code.arguments.emplace_back("compression_type=\"GZIP\"");
    return code;
}

} // namespace shapescope
