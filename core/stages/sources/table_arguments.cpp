#include "core/stages/sources/table_arguments.h"

#include "core/base/text.h"
#include "core/formats/table/totals.h"
#include "core/stages/sources/sources.h"
#include "core/trace/convert.h"

namespace shapescope::sources {
namespace {

class DialectArguments {
public:
    explicit DialectArguments(const std::function<Value(const char*)>& argument) : m_argument(argument) {}

    bool has(const char* parameter) const { return !valueOf(parameter).isNone(); }

    bool flag(const char* parameter, bool fallback) const {
        const Value value = valueOf(parameter);
        if (!value.isNone() && !value.equals(true) && !value.equals(false))
            throw refusal(parameter, "true or false");
        return value.isNone() ? fallback : value.equals(true);
    }

    Index count(const char* parameter) const {
        const Value value = valueOf(parameter);
        if (!value.isNone() && !value.isInteger())
            throw refusal(parameter, "a whole number");
        return value.isNone() ? 0 : value.integer();
    }

    std::string text(const char* parameter) const {
        const Value value = valueOf(parameter);
        if (!value.isNone() && !value.isText())
            throw refusal(parameter, "text");
        return value.isNone() ? "" : value.text();
    }

    /// One of `choices`, or any character if there are none.
    char character(const char* parameter, char fallback, std::string_view choices = {}) const {
        const std::string given = text(parameter);
        if (!has(parameter) || (given.empty() && fallback == 0))
            return fallback;
        if (given.size() == 1 && (choices.empty() || choices.find(given) != std::string_view::npos))
            return given[0];
        std::vector<std::string> quoted;
        for (const char& choice : choices)
            quoted.push_back(pythonQuoted({&choice, 1}));
        throw refusal(parameter, choices.empty() ? "one character" : "one of " + joined(quoted));
    }

    Error refusal(const char* parameter, std::string_view wanted) const {
        return Error(code::InvalidArgument, "{} must be {}, but is {}", parameter, wanted, valueOf(parameter).repr())
            .blaming(shapescope::valueOf(parameter));
    }

private:
    Value valueOf(const char* parameter) const { return plainValue(m_argument(parameter)); }

    const std::function<Value(const char*)>& m_argument;
};

/// Nothing for a column that is plainly text.
std::optional<std::string> whyText(const ColumnSchema& column) {
    const auto at = [](const TableExcerpt& cell) {
        return fmt::format("line {} has {}", grouped(cell.line), excerpt(cell.text));
    };
    if (column.dtype != DType::String || column.numbers == 0 || column.texts * 2 > column.numbers)
        return std::nullopt;
    if (column.firstText)
        return "it mostly holds numbers, but " + at(*column.firstText);
    if (column.firstZeroPadded)
        return at(*column.firstZeroPadded) + ", whose zeros a number would lose";
    if (column.isQuotedAsText)
        return "its numbers are in quotes, as only text is in this file";
    return at(*column.firstBeyondFloat64) + ", and no dtype of numbers holds both that and its other values";
}

} // namespace

TableDialect tableDialect(const std::function<Value(const char*)>& argument) {
    const DialectArguments given(argument);
    const char thousands = given.character("thousands", 0, ",. '");
    const char decimal = given.character("decimal", thousands == '.' ? ',' : '.', ".,");
    if (thousands == decimal)
        throw given.refusal("thousands", "another mark than decimal");
    return {.delimiter = given.character("field_delim", ','),
            .hasHeader = given.flag("header", true),
            .usesQuotes = given.flag("use_quote_delim", true),
            .skip = given.count("skip"),
            .skipAfterHeader = given.count("skip_after_header"),
            .skipFooter = given.count("skip_footer"),
            .numbers = {decimal, thousands},
            .encoding = given.text("encoding"),
            .isExact = given.flag("exact", !given.has("columns")),
            .removesFormulaGuards = given.flag("formula_guard", true)};
}

void reportColumns(Call& call, const TableSchema& schema, const std::map<std::string, DType>& dtypes) {
    constexpr int mostReported = 20;
    int texts = 0, roundings = 0;
    for (const ColumnSchema& column : schema.columns) {
        const auto read = dtypes.find(column.name);
        if (read == dtypes.end())
            continue;
        const DType dtype = read->second;
        if (const auto why = dtype == DType::String ? whyText(column) : std::nullopt; why && texts++ < mostReported)
            noteOnData(call, {code::NotANumber, "The column {} is read as text: {}", excerpt(column.name), *why});
        const auto& rounded = dtype == DType::Float32 ? column.firstBeyondFloat32 : column.firstBeyondFloat64;
        if (isFloating(dtype) && rounded && call.has("columns") && !call.has("exact") && roundings++ < mostReported)
            warnOfData(call, Error(code::CsvBadField, "Line {} has {} in the column {}, which {} rounds",
                                   grouped(rounded->line), excerpt(rounded->text), excerpt(column.name), nameOf(dtype))
                                 .helping(fmt::format("Read the column as tf.{}, or set exact to false to allow this",
                                                      nameOf(column.dtype))));
    }
}

void reportRows(Call& call, const std::string& path, const TableDialect& dialect, const TableSchema& schema) {
    if (dialect.skip > 0 && !dialect.hasHeader)
        noteOnData(call, {code::SkippedInput, "Skipped {} above the table", counted(dialect.skip, "line")});
    auto first = schema.skipped.begin();
    const auto noteSkipped = [&](Index count, std::string_view where, std::string_view parameter) {
        if (count <= 0)
            return;
        Error note(code::SkippedInput, "Skipped {} at the {} of the table", counted(count, "row"), where);
        if (first != schema.skipped.end()) {
            note.message += fmt::format(", from line {}: {}", grouped(first->line), excerpt(first->text));
            ++first;
        }
        noteOnData(call, std::move(note).helping(
                             fmt::format("{} leaves out totals and the like; with 0 they are data", parameter)));
    };
    noteSkipped(dialect.skipAfterHeader, "start", "skip_after_header");
    noteSkipped(dialect.skipFooter, "end", "skip_footer");
    if (call.wasPassed("skip_footer") || call.wasPassed("skip_after_header"))
        return;
    if (const std::optional<TotalsRow> totals = findTotalsRow(call.environment().resolve(path), dialect))
        warnOfData(call, Error(code::CsvBadField, "Line {} of {} looks like a row of totals, but is read as data: {}",
                               grouped(totals->row.line), path, excerpt(totals->row.text))
                             .helping(fmt::format("Set {} to {} to leave it out, or to 0 if it is data",
                                                  totals->skipFooter > 0 ? "skip_footer" : "skip_after_header",
                                                  totals->skipFooter + totals->skipAfterHeader)));
}

} // namespace shapescope::sources
