#include "core/formats/table/dialect_inference.h"

#include "core/formats/table/rows.h"

#include <map>

namespace shapescope {
namespace {

constexpr std::size_t sampledRows = 200;
/// A stray quote may stand anywhere, so more rows are searched for one.
constexpr std::size_t bytesSearchedForQuotes = 4 << 20;

/// The first rows, as one dialect reads them.
struct Sample {
    TableDialect dialect;
    std::vector<SampledRow> rows;
    /// The commonest number of fields, and the share of the rows that have it.
    std::size_t width = 0;
    double agreement = 0;

    bool isTable() const { return width > 1 && agreement >= 0.5; }
};

Sample sampleOf(const std::string& path, char delimiter, bool usesQuotes) {
    Sample sample{{.delimiter = delimiter, .hasHeader = false, .usesQuotes = usesQuotes}};
    std::map<std::size_t, Index> widths;
    for (TableRows rows(path, sample.dialect); sample.rows.size() < sampledRows && rows.nextOfAnyWidth();) {
        SampledRow& row = sample.rows.emplace_back(SampledRow{rows.line()});
        for (const CsvField& field : rows.fields()) {
            row.cells.emplace_back(field.text);
            row.isQuoted.push_back(field.isQuoted);
        }
        widths[row.cells.size()] += !rows.hasWrongQuotes();
    }
    for (const auto& [width, count] : widths) {
        if (const double share = static_cast<double>(count) / std::ssize(sample.rows); share >= sample.agreement) {
            sample.width = width;
            sample.agreement = share;
        }
    }
    return sample;
}

/// Many programs write tabs between fields and leave the quotes in them as they are. Others quote the fields that hold
/// a quote, a comma, a tab or a line break.
bool hasStrayQuotes(const std::string& path, std::size_t width) {
    Index broken = 0, bare = 0, needed = 0;
    std::size_t bytes = 0;
    try {
        for (TableRows rows(path, {.delimiter = '\t', .hasHeader = false});
             bytes < bytesSearchedForQuotes && rows.nextOfAnyWidth(); bytes += rows.text().size()) {
            if (rows.text().view().find('"') == std::string_view::npos)
                continue;
            if (rows.hasWrongQuotes() || rows.joinsWholeLines(width)) {
                ++broken;
                continue;
            }
            for (const CsvField& field : rows.fields())
                if (field.text.find_first_of(field.isQuoted ? "\",\t\n" : "\"") != std::string_view::npos)
                    ++(field.isQuoted ? needed : bare);
        }
    } catch (const Error& error) {
        // A quote that is never closed makes a row without end. Any other fault is met again on reading.
        broken += error.code == code::LimitExceeded;
    }
    // A file that is cut off within quotes has one broken row among many sound ones.
    return broken * 10 + bare > needed;
}

/// Commas come late, since they also stand in texts and numbers.
Sample bestSample(const std::string& path) {
    std::optional<Sample> best;
    for (const char delimiter : {'\t', ';', ',', '|'}) {
        Sample sample = sampleOf(path, delimiter, true);
        if (delimiter == '\t')
            if (Sample unquoted = sampleOf(path, delimiter, false);
                unquoted.isTable() && unquoted.agreement >= sample.agreement && hasStrayQuotes(path, unquoted.width))
                sample = std::move(unquoted);
        if (sample.isTable() && (!best || sample.agreement > best->agreement))
            best = std::move(sample);
    }
    return best ? *best : sampleOf(path, ',', true);
}

} // namespace

InferredDialect inferDialect(const std::string& path) {
    Sample sample = bestSample(path);
    // The header may lack a separator that ends every other row.
    std::erase_if(sample.rows, [&](const SampledRow& row) {
        return row.cells.size() != sample.width &&
               (row.cells.size() + 1 != sample.width || row.filled() < 2 || row.line > 1);
    });
    for (SampledRow& row : sample.rows) {
        row.cells.resize(sample.width);
        row.isQuoted.resize(sample.width);
    }
    InferredDialect inferred{sample.dialect};
    inferHeader(sample.rows, inferred);
    return inferred;
}

} // namespace shapescope
