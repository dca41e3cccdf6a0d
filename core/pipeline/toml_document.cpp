#include "core/pipeline/toml_document.h"

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/types/step.h"

#include <algorithm>
#include <cmath>

namespace shapescope {
namespace {

std::string floatCode(double value) {
    const std::string text = fmt::format("{}", value);
    if (!std::isfinite(value))
        return "float('" + text + "')";
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

} // namespace

std::vector<TomlEntry> inWrittenOrder(const toml::table& table) {
    std::vector<TomlEntry> entries;
    for (const auto& [key, node] : table)
        entries.emplace_back(&key, &node);
    std::ranges::sort(entries, [](const TomlEntry& a, const TomlEntry& b) {
        return a.first->source().begin < b.first->source().begin;
    });
    return entries;
}

const toml::node* expressionIn(const toml::node& node) {
    const toml::table* table = node.as_table();
    return table && table->size() == 1 ? table->get("expr") : nullptr;
}

TomlDocument::TomlDocument(const std::string& text, const std::string& file)
    : m_source(std::make_shared<Source>(text.starts_with(byteOrderMark) ? text.substr(byteOrderMark.size()) : text,
                                        SourcePlace{.file = file})),
      m_lines(split(m_source->text(), '\n')) {}

toml::table TomlDocument::parsed() const {
    try {
        return toml::parse(m_source->text());
    } catch (const toml::parse_error& error) {
        fail(error.source(), fmt::format("This is not valid TOML: {}", error.description()));
    }
}

std::uint32_t TomlDocument::offsetOf(toml::source_position position) const {
    if (position.line == 0 || position.line > m_lines.size())
        return position.line == 0 ? 0 : static_cast<std::uint32_t>(m_source->text().size());
    const std::string_view line = m_lines[position.line - 1];
    std::size_t at = 0;
    for (toml::source_index column = 1; column < position.column && at < line.size(); ++column)
        for (++at; at < line.size() && continuesCharacter(line[at]);)
            ++at;
    return static_cast<std::uint32_t>(line.data() - m_source->text().data() + at);
}

int TomlDocument::firstLineOf(const toml::node& node) const {
    // TOML drops a line break that follows the opening quotes.
    const std::string_view rest = std::string_view(m_source->text()).substr(offsetOf(node.source().begin), 4);
    const bool opensBlock = rest.size() == 4 && (rest.starts_with("'''") || rest.starts_with(R"(""")")) &&
                            (rest[3] == '\n' || rest[3] == '\r');
    return static_cast<int>(node.source().begin.line) + (opensBlock ? 1 : 0);
}

void TomlDocument::fail(const toml::source_region& where, std::string message, std::string help) const {
    const std::uint32_t begin = offsetOf(where.begin);
    throw Fault(Error(code::PipelineFile, std::move(message)).helping(std::move(help)),
                Span{m_source, begin, std::max(begin, offsetOf(where.end))}, 0);
}

void TomlDocument::refuseWord(const toml::source_region& where, std::string_view complaint, std::string_view word,
                              const std::vector<std::string>& known) const {
    if (const auto meant = closestSpelling(word, known))
        fail(where, fmt::format("{} {}; did you mean '{}'?", complaint, excerpt(word), *meant));
    fail(where, fmt::format("{} {}", complaint, excerpt(word)), known.empty() ? "" : "Choose from " + joined(known));
}

void TomlDocument::refuseKey(const toml::key& key, std::string_view owner,
                             const std::vector<std::string>& known) const {
    refuseWord(key.source(), fmt::format("{} has no key", owner), key.str(), known);
}

std::string TomlDocument::textOf(const toml::node& node, std::string_view name) const {
    if (!node.is_string())
        fail(node.source(), fmt::format("{} must be text in quotes", name));
    return node.as_string()->get();
}

const toml::array& TomlDocument::listOf(const toml::node& node, std::string_view name) const {
    if (!node.is_array())
        fail(node.source(), fmt::format("{} must be a list in square brackets", name));
    return *node.as_array();
}

std::vector<std::string> TomlDocument::textsOf(const toml::node& node, std::string_view name) const {
    std::vector<std::string> texts;
    for (const toml::node& item : listOf(node, name))
        texts.push_back(textOf(item, fmt::format("Each item of {}", name)));
    return texts;
}

double TomlDocument::numberOf(const toml::node& node, std::string_view name) const {
    if (!node.is_number())
        fail(node.source(), fmt::format("{} must be a number", name));
    return node.value_or(0.0);
}

std::string TomlDocument::codeOf(const toml::node& node) const {
    if (const toml::node* expression = expressionIn(node))
        return textOf(*expression, "expr");
    std::vector<std::string> items;
    switch (node.type()) {
    case toml::node_type::string: return pythonQuoted(node.as_string()->get());
    case toml::node_type::integer: return std::to_string(node.as_integer()->get());
    case toml::node_type::floating_point: return floatCode(node.as_floating_point()->get());
    case toml::node_type::boolean: return node.as_boolean()->get() ? "True" : "False";
    case toml::node_type::array:
        for (const toml::node& item : *node.as_array())
            items.push_back(codeOf(item));
        return "[" + joined(items) + "]";
    case toml::node_type::table:
        for (const auto& [key, item] : inWrittenOrder(*node.as_table()))
            items.push_back(pythonQuoted(key->str()) + ": " + codeOf(*item));
        return "{" + joined(items) + "}";
    default: fail(node.source(), "A date or a time is no value for a pipeline", "Put it in quotes to make it text");
    }
}

} // namespace shapescope
