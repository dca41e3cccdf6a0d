#include "core/base/text.h"
#include "core/formats/archive.h"
#include "core/formats/encoding.h"
#include "core/formats/table/dialect_inference.h"
#include "core/formats/table/schema.h"
#include "core/formats/table/totals.h"
#include "core/pipeline/from_data/names.h"
#include "core/pipeline/from_data/proposals.h"

#include <map>

namespace shapescope::proposals {
namespace {

constexpr std::size_t bytesCheckedForUtf8 = 8 << 20;

void addDialect(const TableDialect& dialect, Settings& arguments) {
    if (dialect.delimiter != ',')
        arguments.set("field_delim", pythonQuoted({&dialect.delimiter, 1}));
    if (!dialect.hasHeader)
        arguments.set("header", "False");
    if (dialect.skip > 0)
        arguments.set("skip", std::to_string(dialect.skip));
    if (dialect.skipAfterHeader > 0)
        arguments.set("skip_after_header", std::to_string(dialect.skipAfterHeader));
    if (dialect.skipFooter > 0)
        arguments.set("skip_footer", std::to_string(dialect.skipFooter));
    if (dialect.numbers.decimal != '.')
        arguments.set("decimal", pythonQuoted({&dialect.numbers.decimal, 1}));
    if (dialect.numbers.thousands != 0)
        arguments.set("thousands", pythonQuoted({&dialect.numbers.thousands, 1}));
    if (!dialect.usesQuotes)
        arguments.set("use_quote_delim", "False");
    arguments.set("exact", "True");
}

void leaveOutTotals(const Path& file, InferredDialect& inferred) {
    const std::optional<TotalsRow> totals = findTotalsRow(file, inferred.dialect);
    if (!totals || !totals->isCertain)
        return;
    inferred.dialect.skipAfterHeader = totals->skipAfterHeader;
    inferred.dialect.skipFooter = totals->skipFooter;
    if (totals->followsSubtotals)
        inferred.ambiguities.push_back(
            Error(code::CsvBadField, "The rows add up to twice the totals on line {}, so some seem to be subtotals",
                  grouped(totals->row.line))
                .helping("They are read as data: a filter stage can leave them out"));
}

/// The positions of the columns to read. Notes on `source` what it leaves out.
std::vector<Index> keptColumns(const TableSchema& schema, bool hasHeader, Stage& source) {
    std::vector<Index> kept;
    for (Index i = 0; i < std::ssize(schema.columns); ++i) {
        const ColumnSchema& column = schema.columns[i];
        const bool isNameless = column.name == defaultColumnName(i);
        // pandas gives its index no name, and calls it so once it has read it back.
        const bool isIndex = hasHeader && ((i == 0 && isNameless) || column.name == "Unnamed: 0");
        if (isIndex && column.countsRows && schema.rows > 0 && schema.columns.size() > 1)
            addNote(source, Error(code::SkippedInput, "The index column {} only numbers the rows, and is left out",
                                  excerpt(column.name))
                                .helping("To read it, add it to columns"));
        else if (!column.isEmpty() || schema.rows == 0 || !isNameless)
            kept.push_back(i);
        else if (!schema.isWhole)
            addNote(source, Error(code::SkippedInput, "The column {} has no name and starts empty, and is left out",
                                  excerpt(column.name))
                                .helping("To read it, add it to columns"));
    }
    return kept;
}

/// -1 if no column has a label's name.
Index labelColumn(const TableSchema& schema, const std::vector<Index>& candidates, Stage& source) {
    const auto has = [&](std::string_view name) {
        return std::ranges::any_of(candidates, [&](Index i) { return lowered(schema.columns[i].name) == name; });
    };
    const bool isYAnAxis = has("x") && has("z");
    std::multimap<int, Index> ranked;
    for (const Index i : candidates)
        if (const auto rank = labelRank(schema.columns[i].name); rank && !(isYAnAxis && rank == labelRank("y")))
            ranked.emplace(*rank, i);
    if (ranked.empty())
        return -1;
    const auto [rank, best] = *ranked.begin();
    // "label" beats every other name, and "target" and "class" beat the names that features have too.
    const int weak = *labelRank("y");
    if (ranked.size() > 1 && rank > labelRank("labels") && (rank >= weak || std::next(ranked.begin())->first < weak))
        addWarning(source, Error(code::InvalidArgument, "The column {} is set apart as the label, but {} may be meant",
                                 excerpt(schema.columns[best].name),
                                 excerpt(schema.columns[std::next(ranked.begin())->second].name))
                               .helping("The argument label decides"));
    return best;
}

} // namespace

bool isTabular(const Path& file) try {
    if (const Bytes first = ByteReader(file, compressionOf(file)).take(1); first.view() == "{" || first.view() == "[")
        return false;
    constexpr Index sampledFields = 10'000;
    InferredDialect inferred = inferDialect(file);
    inferNumberFormat(file, sampledFields, inferred);
    const TableDialect& dialect = inferred.dialect;
    const TableSchema schema = inferSchema(file, dialect, sampledFields);
    const auto isTelling = [](const ColumnSchema& column) {
        return (column.numbers > 0 && column.texts == 0) || column.images > 0;
    };
    return schema.columns.size() > 1 && schema.rows > 1 && !schema.flaw && dialect.skip < schema.rows / 4 + 1 &&
           (dialect.delimiter == '\t' || std::ranges::any_of(schema.columns, isTelling));
} catch (const Error&) {
    return false;
}

Pipeline forTable(const Path& file) {
    if (std::optional<Error> error = whyNotUtf8(StoredFile{file}.open(), bytesCheckedForUtf8))
        throw std::move(*error);
    InferredDialect inferred = inferDialect(file);
    inferNumberFormat(file, fieldsSampledOnOpening, inferred);
    leaveOutTotals(file, inferred);
    const TableDialect& dialect = inferred.dialect;
    TableSchema schema = inferSchema(file, dialect, fieldsSampledOnOpening);
    Stage source{.op = "table"};
    for (const Error& ambiguity : inferred.ambiguities)
        addWarning(source, ambiguity);
    for (const Error& note : inferred.notes)
        addNote(source, note);

    const std::vector<Index> kept = keptColumns(schema, dialect.hasHeader, source);
    std::vector<std::string> entries;
    std::vector<Index> others;
    Index path = -1;
    for (const Index i : kept) {
        ColumnSchema& column = schema.columns[i];
        if (std::ranges::count(inferred.ambiguousColumns, column.name) > 0)
            column.dtype = DType::String;
        entries.push_back(fmt::format("{}: tf.{}", pythonQuoted(column.name), nameOf(column.dtype)));
        if (path < 0 && column.images * 2 > schema.rows)
            path = i;
        else
            others.push_back(i);
    }
    Index label = labelColumn(schema, others, source);
    if (label < 0 && path >= 0 && kept.size() == 2 && schema.columns[kept[kept[0] == path]].images == 0)
        label = kept[kept[0] == path];
    source.arguments = {{"path", nameCode(file)}, {"columns", "{" + joined(entries) + "}"}};
    if (label >= 0 && kept.size() > 1)
        source.arguments.set("label", pythonQuoted(schema.columns[label].name));
    addDialect(dialect, source.arguments);
    Pipeline pipeline{.base = file.parent_path(), .stages = {source}};
    if (path >= 0)
        addListedImages(pipeline, file, dialect, schema, path, label);
    return pipeline;
}

} // namespace shapescope::proposals
