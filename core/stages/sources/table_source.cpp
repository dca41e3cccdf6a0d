#include "core/base/text.h"
#include "core/formats/archive.h"
#include "core/formats/encoding.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sources.h"
#include "core/stages/sources/table_arguments.h"
#include "core/trace/convert.h"

#include <unordered_map>

namespace shapescope::sources {
namespace {

struct Column {
    std::string name;
    DType dtype = DType::String;
    /// Of a label that is written as the name of its class.
    std::unordered_map<std::string, Index> classes;
};

class TableRecords : public RecordReader {
public:
    TableRecords(const std::string& path, const TableDialect& dialect, std::vector<Column> columns)
        : m_rows(path, dialect), m_columns(std::move(columns)) {
        for (const Column& column : m_columns)
            m_positions.push_back(positionOf(m_rows.names(), m_rows.knownName(column.name), "column", "columns"));
    }

    bool next(Element& element) override {
        try {
            if (!m_rows.next())
                return false;
            element.components.reserve(m_columns.size());
            for (std::size_t i = 0; i < m_columns.size(); ++i) {
                Tensor value = Tensor::allocate(m_columns[i].dtype, {});
                m_rows.store(m_positions[i], value, 0);
                element.components.push_back(m_columns[i].classes.empty() ? std::move(value)
                                                                          : classOf(m_columns[i], value.stringAt()));
            }
        } catch (const Error& error) {
            canGoOn = error.code == code::CsvBadField || error.code == code::CsvFieldCount;
            position = m_rows.line() - 1;
            throw;
        }
        position = m_rows.line() - 1;
        return true;
    }

private:
    Tensor classOf(const Column& column, std::string_view name) const {
        const auto found = column.classes.find(std::string(name));
        if (found == column.classes.end())
            throw Error(code::CsvBadField, "Line {} has the label {}, which is not among class_names",
                        grouped(m_rows.line()), excerpt(name))
                .blaming(valueOf("class_names"));
        return Tensor::scalar(found->second);
    }

    TableRows m_rows;
    std::vector<Column> m_columns;
    std::vector<Index> m_positions;
};

std::vector<Column> declaredColumns(const Call& call) {
    if (!call["columns"].is(Value::Kind::Dict) || call["columns"].entries().empty())
        throw Error(code::InvalidArgument, "columns needs a dict from names to dtypes, but is {}",
                    call["columns"].description())
            .blaming(valueOf("columns"));
    std::vector<Column> columns;
    for (const auto& [name, written] : call["columns"].entries()) {
        constexpr DType allowed[] = {DType::Int32, DType::Int64, DType::Float32, DType::Float64, DType::String};
        const std::optional<DType> dtype = toDType(written);
        if (!name.isText() || std::ranges::count(allowed, dtype) == 0)
            throw Error(code::DTypeNotAllowed, "A column can be int32, int64, float32, float64 or string, but {} is {}",
                        name.repr(), written.repr())
                .blaming(valueOf("columns", static_cast<int>(columns.size())));
        columns.push_back({name.text(), *dtype});
    }
    return columns;
}

/// A dict of the columns, and the label beside it. Puts them in the order of the components.
ElementType arrangeColumns(const Call& call, std::vector<Column>& columns) {
    std::optional<Column> label;
    if (call.has("label")) {
        std::vector<std::string> names;
        for (const Column& column : columns)
            names.push_back(column.name);
        const auto found = columns.begin() + positionOf(names, call.text("label"), "column", "label");
        label = *found;
        columns.erase(found);
    }
    std::vector<std::pair<std::string, ElementType>> entries;
    for (const Column& column : columns)
        entries.emplace_back(column.name, ElementType::single({column.dtype, {}}));
    const ElementType features = ElementType::dict(std::move(entries));
    std::ranges::sort(columns, {}, &Column::name);
    if (!label)
        return features;
    const std::vector<std::string> classNames = textsOf(call, "class_names");
    for (Index i = 0; label->dtype == DType::String && i < std::ssize(classNames); ++i)
        label->classes.emplace(classNames[i], i);
    columns.push_back(*label);
    const TensorType type{label->classes.empty() ? label->dtype : DType::Int64, {}};
    return ElementType::tuple(
        {features, ElementType::single(asLabel(type, classNames, call.flag("header") ? label->name : "label"))});
}

/// Bytes in another encoding pass as they are where the values need not be exact, unless no field would be right.
void checkEncoding(Call& call, const std::string& path, const TableDialect& dialect) {
    constexpr std::size_t checkedBytes = 64 << 10;
    ByteReader reader = StoredFile{path}.open();
    const bool isFatal = dialect.isExact || isUtf16(reader.peek(2));
    if (std::optional<Error> error = whyNotUtf8(std::move(reader), checkedBytes); error && isFatal)
        throw std::move(*error);
    else if (error)
        warnOfData(call, std::move(*error));
}

Value traceTable(Call& call) {
    const TableDialect dialect =
        tableDialect([&](const char* parameter) { return call.wasPassed(parameter) ? call[parameter] : Value(); });
    std::vector<Column> columns = call.has("columns") ? declaredColumns(call) : std::vector<Column>();
    std::string path;
    TableSchema schema;
    try {
        path = chosenPath(call);
        if (dialect.encoding.empty())
            checkEncoding(call, call.environment().resolve(path), dialect);
        schema = inferSchema(call.environment().resolve(path), dialect, fieldsSampledWhileTracing);
    } catch (Error& error) {
        blameSource(error, "path");
        if (columns.empty())
            throw;
        return emitUnreadable(call, arrangeColumns(call, columns), Finding::Kind::Foreseen, error);
    }
    if (columns.empty())
        for (const ColumnSchema& found : schema.columns)
            columns.push_back({found.name, found.dtype});
    std::map<std::string, DType> dtypes;
    for (const Column& column : columns)
        dtypes.emplace(column.name, column.dtype);
    DatasetType type{arrangeColumns(call, columns)};
    const Opener open = [dialect, columns](const SourceFile& file) {
        return std::make_unique<TableRecords>(file.path, dialect, columns);
    };
    open({0, path, call.environment().resolve(path)});
    reportColumns(call, schema, dtypes);
    reportRows(call, path, dialect, schema);
    if (schema.flaw)
        call.foresee(std::move(*schema.flaw).blaming(valueOf("path")));
    else if (schema.isWhole)
        type.cardinality = Cardinality::exactly(schema.rows);
    return emitSource(
        call, std::move(type),
        {.step = call.step(), .parameter = "path", .unit = RecordPlace::Unit::Line, .names = {path}, .open = open});
}

} // namespace

void registerTable(Registry& registry) {
    using enum Field::Kind;
    registry.add(
        {.name = "shapescope.table",
         .parameters = "path, columns=None, label=None, class_names=None, field_delim=',', header=True, skip=0, "
                       "decimal='.', use_quote_delim=True, thousands=None, skip_after_header=0, skip_footer=0, "
                       "encoding=None, exact=None, formula_guard=True",
         .help = "Reads a CSV or TSV file as people save it, as a dict of columns for each row.",
         .trace = traceTable,
         .stage = StageInfo{
             "table",
             "Table",
             StageInfo::Group::Source,
             {{"path", Path, "The file, which may be compressed with gzip.", "''"},
              {"columns", Expression, "The dtype of each column to read, by name. By default the first rows decide."},
              {"label", Text, "The column that is set apart as the label."},
              {"class_names", Expression, "The name of each label, from 0. A label that is text becomes its number."},
              {"field_delim", Text, "The character between fields."},
              {"header", Flag, "The first row holds the names of the columns."},
              {"skip", Integer, "The lines above the table."},
              {"decimal", Choice, "The mark in a fraction.", "", {".", ","}},
              {"thousands", Choice, "The mark between groups of three digits.", "", {"", ",", ".", " ", "'"}},
              {"skip_footer", Integer, "The rows at the end that are no data, such as totals."},
              {"encoding", Text, "Such as utf-16 or cp1252. By default UTF-8."},
              {"exact", Flag, "A number that its dtype would round is an error. True unless columns is given."}}}});
}

} // namespace shapescope::sources
