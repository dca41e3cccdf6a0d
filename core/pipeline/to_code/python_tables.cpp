#include "core/base/text.h"
#include "core/formats/table/schema.h"
#include "core/pipeline/from_data/proposals.h"
#include "core/pipeline/to_code/source_arguments.h"
#include "core/stages/sources/table_arguments.h"
#include "core/trace/convert.h"

// Python for the source that reads tables.

namespace shapescope {
namespace {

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
               skip=0, skip_after_header=0, skip_footer=0, decimal=".", thousands="", use_quote_delim=True,
               keep_quoted=False, formula_guard=False, encoding="utf-8", compression_type=None):
    """Unlike CsvDataset it reads past a byte order mark, a title, empty rows, and spaces around the values."""
    def cleaned(text, line):
        """The text of a field, and whether it makes a row of its line."""
        quoted = '"' + text.replace('"', '""') + '"' in line
        if quoted and formula_guard and re.match(r"'+(?=[-=+@\t\r]).*[^-+.0-9eE]", text, re.S):
            text = text[1:]
        if quoted and keep_quoted:
            return text, True
        text = text.strip(" \t\r\n\v\f")
        return text, text != ""

    def filled_rows(file):
        lines, copies = itertools.tee(itertools.islice(file, skip, None))
        reader = csv.reader(lines, delimiter=field_delim, skipinitialspace=True,
                            quoting=csv.QUOTE_MINIMAL if use_quote_delim else csv.QUOTE_NONE)
        read = 0
        for fields in reader:
            line, read = "".join(itertools.islice(copies, reader.line_num - read)), reader.line_num
            cells = [cleaned(text, line) for text in fields]
            if any(filled for _, filled in cells):
                yield [text for text, _ in cells] + [""] * (max(positions) + 1 - len(cells))

    def value(name, text):
        if name == label and classes:
            return classes.index(text)
        if columns[name] == tf.string:
            return text.encode("utf-8", "surrogateescape")
        if text.strip() in missing and columns[name].is_floating:
            return np.nan
        number = ("".join(text.split()) if thousands == " " else text.replace(thousands, "")).replace(decimal, ".")
        return int(number) if columns[name].is_integer else float(number)

    def arranged(row):
        return row if label is None else ({name: row[name] for name in row if name != label}, row[label])

    def rows():
        csv.field_size_limit(2**30)
        opener = gzip.open if compression_type else open
        with opener(path, "rt", encoding=encoding, errors="surrogateescape", newline="") as file:
            first = file.readline().lstrip("\ufeff")
            body = itertools.islice(filled_rows(itertools.chain([first], file)), header + skip_after_header, None)
            body, ahead = itertools.tee(body)
            for fields, _ in zip(body, itertools.islice(ahead, skip_footer, None)):
                yield arranged({name: value(name, fields[at]) for name, at in zip(columns, positions)})

    specs = {name: tf.TensorSpec([], tf.int64 if name == label and classes else columns[name]) for name in columns}
    return tf.data.Dataset.from_generator(rows, output_signature=arranged(specs)))py";

struct TableFacts {
    std::vector<std::pair<std::string, DType>> columns;
    std::vector<std::string> positions;
    TableDialect dialect;
    /// CsvDataset reads all of it as the `table` stage does.
    bool isPlain = false;
    bool isCompressed = false;
    bool quotesAllText = false;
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
    facts.isCompressed = lowered(path).ends_with(".gz");
    try {
        facts.dialect = sources::tableDialect([&](const char* parameter) { return arguments[parameter]; });
        TableRows rows(path, facts.dialect);
        facts.isCompressed = compressionOf(path) == Compression::Gzip;
        facts.quotesAllText = rows.quotesAllText();
        if (facts.columns.empty())
            for (const ColumnSchema& found : inferSchema(path, facts.dialect, fieldsSampledWhileTracing).columns)
                facts.columns.emplace_back(found.name, found.dtype);
        facts.positions.clear();
        for (const auto& column : facts.columns)
            facts.positions.push_back(
                std::to_string(std::ranges::find(rows.names(), rows.knownName(column.first)) - rows.names().begin()));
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
    const TableDialect& dialect = facts.dialect;
    if (facts.isPlain) {
        code.helper = csvRows;
        code.arguments.emplace_back(dialect.hasHeader ? "header=True" : "header=False");
    } else {
        code.imports = {"csv", "gzip", "itertools", "re"};
        code.helper = tableRows;
        code.arguments.push_back(
            proposals::listCode(std::vector<std::string>(std::begin(missingNumbers), std::end(missingNumbers))));
        passOn(pipeline, stage, {"header", "skip", "skip_after_header", "skip_footer"}, code);
        if (dialect.numbers.decimal != '.')
            code.arguments.push_back("decimal=" + pythonQuoted({&dialect.numbers.decimal, 1}));
        if (dialect.numbers.thousands != 0)
            code.arguments.push_back("thousands=" + pythonQuoted({&dialect.numbers.thousands, 1}));
        if (!dialect.encoding.empty())
            passOn(pipeline, stage, {"encoding"}, code);
        if (facts.quotesAllText && dialect.isExact)
            code.arguments.emplace_back("keep_quoted=True");
        if (facts.quotesAllText && dialect.removesFormulaGuards)
            code.arguments.emplace_back("formula_guard=True");
    }
    passOn(pipeline, stage, {"label", "field_delim", "use_quote_delim"}, code);
    if (namesClasses)
        code.arguments.push_back("classes=" + codeOf(pipeline, stage, "class_names"));
    if (facts.isCompressed)
        code.arguments.emplace_back("compression_type=\"GZIP\"");
    return code;
}

} // namespace shapescope
