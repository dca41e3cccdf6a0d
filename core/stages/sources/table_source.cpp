#include "core/base/text.h"
#include "core/formats/table_survey.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sources.h"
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
    TableRecords(const std::string& path, const TableLayout& layout, std::vector<Column> columns)
        : m_rows(path, layout), m_columns(std::move(columns)) {
        for (const Column& column : m_columns)
            m_positions.push_back(positionOf(m_rows.names(), column.name, "column", "columns"));
    }

    bool next(Element& element) override {
        try {
            if (!m_rows.next())
                return false;
            element.components.reserve(m_columns.size());
            for (std::size_t i = 0; i < m_columns.size(); ++i) {
                Tensor value = m_rows.value(m_positions[i], m_columns[i].dtype);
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

TableLayout layoutOf(const Call& call) {
    const std::string delimiter = call.text("field_delim");
    if (delimiter.size() != 1)
        throw Error(code::InvalidArgument, "field_delim must be one character, but is {}", excerpt(delimiter))
            .blaming(valueOf("field_delim"));
    return {delimiter[0], call.integer("skip"), call.flag("header"), call.flag("use_quote_delim"),
            choiceOf(call, "decimal", {".", ","}) == ","};
}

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
ElementType arrange(const Call& call, std::vector<Column>& columns) {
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

/// A stray word makes a whole column text, which is easily overlooked.
void noteStrayTexts(Call& call, const TableSurvey& survey, const std::vector<Column>& columns) {
    for (const ColumnSurvey& found : survey.columns) {
        if (found.texts == 0 || found.texts * 2 > found.numbers)
            continue;
        const auto column = std::ranges::find(columns, found.name, &Column::name);
        if (column != columns.end() && column->dtype == DType::String)
            call.note(code::NotANumber,
                      fmt::format("The column {} is read as text: it mostly holds numbers, but line {} has {}",
                                  excerpt(found.name), grouped(found.firstTextLine), excerpt(found.firstText)));
    }
}

Value traceTable(Call& call) {
    const TableLayout layout = layoutOf(call);
    std::vector<Column> columns = call.has("columns") ? declaredColumns(call) : std::vector<Column>();
    std::string path;
    TableSurvey survey;
    try {
        path = chosenPath(call);
        survey = surveyTable(call.environment().resolve(path), layout, fieldsSurveyedWhileTracing);
    } catch (Error& error) {
        blameSource(error, "path");
        if (columns.empty())
            throw;
        return emitUnreadable(call, arrange(call, columns), Finding::Kind::Foreseen, error);
    }
    if (columns.empty())
        for (const ColumnSurvey& found : survey.columns)
            columns.push_back({found.name, found.dtype});
    DatasetType type{arrange(call, columns)};
    const Opener open = [layout, columns](const SourceFile& file) {
        return std::make_unique<TableRecords>(file.path, layout, columns);
    };
    open({0, path, call.environment().resolve(path)});
    noteStrayTexts(call, survey, columns);
    if (layout.skip > 0 && !layout.hasHeader)
        call.note(code::SkippedInput, fmt::format("Skipped {} above the table", counted(layout.skip, "line")));
    if (survey.isWhole && survey.totalsLine > 0)
        call.tracer().report(
            Finding::Kind::Warning,
            Fault(Error(code::CsvBadField, "Line {} of {} looks like a row of totals, but is read as data",
                        grouped(survey.totalsLine), path)
                      .helping(fmt::format("Delete that line, or add a take stage with the count {}", survey.rows - 1)),
                  call.step()));
    if (survey.flaw)
        call.foresee(std::move(*survey.flaw).blaming(valueOf("path")));
    else if (survey.isWhole)
        type.cardinality = Cardinality::exactly(survey.rows);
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
                       "decimal='.', use_quote_delim=True",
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
              {"decimal", Choice, "The mark in a fraction.", "", {".", ","}}}}});
}

} // namespace shapescope::sources
