#pragma once

#include "core/base/source.h"

#include <toml++/toml.h>

#include <vector>

namespace shapescope {

using TomlEntry = std::pair<const toml::key*, const toml::node*>;

std::vector<TomlEntry> inWrittenOrder(const toml::table& table);
/// The value in `{ expr = "..." }`; null for any other node.
const toml::node* expressionIn(const toml::node& node);

/// Reads typed values out of a TOML text. Whatever is wrong is thrown as a Fault that points into the text.
class TomlDocument {
public:
    TomlDocument(const std::string& text, const std::string& file);

    const std::string& file() const { return m_source->place().file; }
    const std::string& text() const { return m_source->text(); }
    toml::table parsed() const;

    // `name` is what a message calls the node.
    std::string textOf(const toml::node& node, std::string_view name) const;
    const toml::array& listOf(const toml::node& node, std::string_view name) const;
    std::vector<std::string> textsOf(const toml::node& node, std::string_view name) const;
    double numberOf(const toml::node& node, std::string_view name) const;
    /// The Python expression for a value.
    std::string codeOf(const toml::node& node) const;
    /// The line on which a value's own text starts.
    int firstLineOf(const toml::node& node) const;

    [[noreturn]] void fail(const toml::source_region& where, std::string message, std::string help = {}) const;
    /// Names the known word that was likely meant, or else all of them.
    [[noreturn]] void refuseWord(const toml::source_region& where, std::string_view complaint, std::string_view word,
                                 const std::vector<std::string>& known) const;
    [[noreturn]] void refuseKey(const toml::key& key, std::string_view owner,
                                const std::vector<std::string>& known) const;

private:
    std::uint32_t offsetOf(toml::source_position position) const;

    SourcePtr m_source;
    std::vector<std::string_view> m_lines;
};

} // namespace shapescope
