#include "core/base/source.h"

#include "core/base/text.h"
#include "core/base/utf8.h"

#include <algorithm>

namespace shapescope {

Source::Source(std::string text, SourcePlace place)
    : m_text(std::move(text)), m_place(std::move(place)), m_lineStarts{0} {
    for (std::uint32_t i = 0; i < m_text.size(); ++i)
        if (m_text[i] == '\n' || (m_text[i] == '\r' && m_text[i + 1] != '\n'))
            m_lineStarts.push_back(i + 1);
}

int Source::lineOf(std::uint32_t offset) const {
    const auto next = std::upper_bound(m_lineStarts.begin(), m_lineStarts.end(), offset);
    return m_place.firstLine + static_cast<int>(next - m_lineStarts.begin()) - 1;
}

std::uint32_t Source::lineStart(std::uint32_t offset) const {
    return m_lineStarts[lineOf(offset) - m_place.firstLine];
}

std::string_view Source::lineText(std::uint32_t offset) const {
    const std::string_view rest = std::string_view(m_text).substr(lineStart(offset));
    return rest.substr(0, rest.find_first_of("\r\n"));
}

std::string_view Span::text() const {
    return source ? std::string_view(source->text()).substr(begin, end - begin) : std::string_view();
}

int Span::line() const {
    return source ? source->lineOf(begin) : 0;
}

int Span::column() const {
    if (!source)
        return 0;
    const std::uint32_t start = source->lineStart(begin);
    return 1 + characterCount(std::string_view(source->text()).substr(start, begin - start));
}

bool Span::contains(const Span& other) const {
    return source && source == other.source && begin <= other.begin && other.end <= end;
}

} // namespace shapescope
