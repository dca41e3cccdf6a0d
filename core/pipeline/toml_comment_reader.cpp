#include "core/base/text.h"
#include "core/pipeline/toml_comments.h"

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

/// Walks a valid TOML text from one heading or key to the next.
class CommentScanner {
public:
    explicit CommentScanner(std::string_view text) : m_text(text) {}

    bool isAtEnd() const { return m_at == m_text.size(); }
    /// From 1.
    toml::source_index line() const { return m_line; }

    /// The comments and blank lines before the next heading or key.
    std::vector<std::string> gap() {
        std::vector<std::string> lines;
        while (!isAtEnd() && (restOfLine().empty() || restOfLine().starts_with('#'))) {
            lines.emplace_back(restOfLine());
            advanceTo(endOfLine() + 1);
        }
        return lines;
    }

    /// Passes a heading, or a key with all the lines of its value.
    LineComments entry() {
        LineComments comments;
        std::size_t valueBegin = 0, codeEnd = m_at;
        for (int depth = 0; !isAtEnd() && (depth > 0 || m_text[m_at] != '\n');) {
            const char c = m_text[m_at];
            if (c == '#') {
                if (depth > 0)
                    comments.inside.emplace_back(restOfLine());
                else
                    comments.beside = std::string(m_text.substr(codeEnd, m_at - codeEnd)).append(restOfLine());
                advanceTo(endOfLine());
                continue;
            }
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
            advanceTo(c == '"' || c == '\'' ? endOfString() : m_at + 1);
            if (c == '=' && valueBegin == 0)
                valueBegin = m_at;
            if (c != ' ' && c != '\t' && c != '\r')
                codeEnd = m_at;
        }
        if (!comments.inside.empty()) {
            comments.writtenValue = trimmed(m_text.substr(valueBegin, codeEnd - valueBegin));
            std::erase(comments.writtenValue, '\r');
        }
        advanceTo(m_at + 1);
        return comments;
    }

private:
    std::size_t endOfLine() const { return std::min(m_text.find('\n', m_at), m_text.size()); }
    std::string_view restOfLine() const { return trimmed(m_text.substr(m_at, endOfLine() - m_at)); }

    std::size_t endOfString() const {
        const char quote = m_text[m_at];
        const bool isLong = m_text.substr(m_at, 3) == std::string(3, quote);
        const std::string_view quotes = m_text.substr(m_at, isLong ? 3 : 1);
        std::size_t at = m_at + quotes.size();
        while (at < m_text.size() && m_text.substr(at, quotes.size()) != quotes)
            at += quote == '"' && m_text[at] == '\\' ? 2 : 1;
        // A long string may end in quotes of its own.
        return isLong ? m_text.find_first_not_of(quote, at) : at + 1;
    }

    void advanceTo(std::size_t at) {
        for (; m_at < std::min(at, m_text.size()); ++m_at)
            m_line += m_text[m_at] == '\n';
    }

    std::string_view m_text;
    std::size_t m_at = 0;
    toml::source_index m_line = 1;
};

/// Whose line it is.
struct LineOwner {
    Comments* comments = nullptr;
    std::vector<std::string> key;
};
using LineOwners = std::map<toml::source_index, LineOwner>;

/// Of the keys on one line, as in `a.b = 1`, the innermost stays.
void addOwners(const toml::node& node, toml::source_index line, const LineOwner& owner, LineOwners& owners) {
    owners[line] = owner;
    if (const toml::table* table = node.as_table(); table && !table->is_inline()) {
        for (const auto& [key, value] : *table) {
            LineOwner inner = owner;
            inner.key.emplace_back(key.str());
            addOwners(value, value.source().begin.line, inner, owners);
        }
    } else if (node.is_array_of_tables()) {
        for (const toml::node& item : *node.as_array())
            if (!item.as_table()->is_inline())
                addOwners(item, item.source().begin.line, owner, owners);
    }
}

LineOwners ownersOfLines(const toml::table& root, Pipeline& pipeline) {
    LineOwners owners;
    for (const auto& [key, node] : root)
        addOwners(node, node.source().begin.line, {&pipeline.comments, {std::string(key.str())}}, owners);
    for (std::size_t i = 0; i < pipeline.stages.size(); ++i)
        if (const toml::table& stage = *root["stage"][i].as_table(); !stage.is_inline())
            addOwners(stage, stage.source().begin.line, {&pipeline.stages[i].comments}, owners);
    return owners;
}

/// Takes the lines before `end` out of `lines`.
std::vector<std::string> linesBefore(std::vector<std::string>& lines, std::vector<std::string>::iterator end) {
    std::vector<std::string> taken(lines.begin(), end);
    lines.erase(lines.begin(), end);
    return taken;
}

} // namespace

void readComments(std::string_view text, const toml::table& root, Pipeline& pipeline) {
    if (text.find('#') == std::string_view::npos)
        return;
    const LineOwners owners = ownersOfLines(root, pipeline);
    const auto keep = [](Comments& owner, LineComments comments) {
        if (!textsOf({comments}).empty())
            owner.push_back(std::move(comments));
    };
    CommentScanner scanner(text);
    std::vector<std::string> gap = scanner.gap();
    // What a blank line sets apart from the first key is about the whole file.
    keep(pipeline.comments, {.above = linesBefore(gap, std::find(gap.rbegin(), gap.rend(), "").base())});
    while (!scanner.isAtEnd()) {
        const auto found = owners.find(scanner.line());
        const LineOwner owner = found != owners.end() ? found->second : LineOwner{&pipeline.comments, {"stage"}};
        LineComments comments = scanner.entry();
        comments.key = owner.key;
        comments.above = std::exchange(gap, scanner.gap());
        // What one sets apart from the next key is about the line before it.
        if (const auto blank = std::ranges::find(gap, ""); blank != gap.end() || scanner.isAtEnd())
            comments.below = linesBefore(gap, blank);
        keep(*owner.comments, std::move(comments));
    }
    keep(pipeline.comments, {.below = std::move(gap)});
}

} // namespace shapescope
