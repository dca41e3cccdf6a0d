#pragma once

#include "core/engine/pool.h"
#include "core/stages/sources/csv_layout.h"

#include <deque>

namespace shapescope::sources {

struct ParsedRows {
    /// They may have room for more rows.
    std::vector<Tensor> components;
    /// On which each row starts.
    std::vector<Index> lines;
};

/// Parses the stretches of a CSV file that lie ahead of its reader, on all threads.
///
/// A stretch starts after a line feed, which is a guess: that may lie within quotes. So it counts only if the reader
/// arrives at its very start. It stops before a row that has anything wrong, which is then the reader's to report.
class CsvReadAhead {
public:
    explicit CsvReadAhead(std::shared_ptr<const CsvLayout> layout) : m_layout(std::move(layout)) {}
    CsvReadAhead(const CsvReadAhead&) = delete;
    ~CsvReadAhead();

    /// The reader should ask `take` before it reads another row.
    bool isDue(const CsvRows& reader) const { return reader.offset() >= m_due; }
    /// The rows that come next, if they have been parsed ahead. The reader moves past them.
    ParsedRows take(CsvRows& reader, Pool& pool);

private:
    struct Stretch {
        std::size_t start = 0;
        std::shared_ptr<Task> task;
        ParsedRows rows;
        std::size_t bytesParsed = 0;
        Index linesParsed = 0;

        void parse(const Bytes& text, const CsvLayout& layout);
    };

    void launch(CsvRows& reader, Pool& pool);
    void dropFirst();

    /// A preview or a small file does not get so far.
    static constexpr std::size_t firstOffset = 32 << 10;

    std::shared_ptr<const CsvLayout> m_layout;
    std::deque<Stretch> m_stretches;
    std::size_t m_due = firstOffset;
    /// Where the next stretch is to start.
    std::size_t m_end = 0;
};

} // namespace shapescope::sources
