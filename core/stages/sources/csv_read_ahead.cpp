#include "core/stages/sources/csv_read_ahead.h"

#include <algorithm>

namespace shapescope::sources {
namespace {

constexpr std::size_t longestStretch = 32 << 10;
constexpr std::size_t mostStretches = 8;

} // namespace

CsvReadAhead::~CsvReadAhead() {
    while (!m_stretches.empty())
        dropFirst();
}

void CsvReadAhead::Stretch::parse(const Bytes& text, const CsvLayout& layout) try {
    // A row has a byte for each field at least.
    const Index room = std::min(std::ranges::count(text.view(), '\n'),
                                std::ssize(text) / std::max<Index>(std::ssize(layout.defaults), 1));
    rows.components = layout.allocate({room});
    rows.lines.reserve(room);
    for (CsvRows reader(readerOf(text, ""), layout.columns.dialect); std::ssize(rows.lines) < room && reader.next();) {
        layout.store(reader, rows.components, std::ssize(rows.lines));
        rows.lines.push_back(reader.line());
        bytesParsed = reader.offset();
        linesParsed = reader.lineCount();
    }
} catch (const Error&) {
    return;
}

void CsvReadAhead::launch(CsvRows& reader, Pool& pool) {
    m_end = std::max(m_end, reader.offset());
    Bytes unread;
    try {
        unread = reader.unread(mostStretches * longestStretch);
    } catch (const Error&) {
        // The reader meets it again, after the rows before it.
        unread = reader.unread(0);
    }
    while (m_stretches.size() < mostStretches && m_end - reader.offset() + longestStretch <= unread.size()) {
        const std::string_view text = unread.view().substr(m_end - reader.offset(), longestStretch);
        const std::size_t last = text.rfind('\n');
        if (last == std::string_view::npos) {
            m_end += text.size();
            continue;
        }
        Stretch& stretch = m_stretches.emplace_back();
        stretch.start = std::exchange(m_end, m_end + last + 1);
        stretch.task =
            std::make_shared<Task>([&stretch, &layout = *m_layout, own = unread.part(text.substr(0, last + 1))] {
                stretch.parse(own, layout);
            });
        pool.offer(stretch.task);
    }
}

void CsvReadAhead::dropFirst() {
    m_stretches.front().task->abandon();
    m_stretches.pop_front();
}

ParsedRows CsvReadAhead::take(CsvRows& reader, Pool& pool) {
    while (!m_stretches.empty() && m_stretches.front().start < reader.offset())
        dropFirst();
    launch(reader, pool);
    ParsedRows rows;
    if (!m_stretches.empty() && m_stretches.front().start == reader.offset()) {
        Stretch& first = m_stretches.front();
        pool.finish(*first.task);
        rows = std::move(first.rows);
        for (Index& line : rows.lines)
            line += reader.lineCount();
        reader.skip(first.bytesParsed, first.linesParsed);
        dropFirst();
    }
    m_due = m_stretches.empty() ? std::max(m_end, reader.offset() + longestStretch) : m_stretches.front().start;
    return rows;
}

} // namespace shapescope::sources
