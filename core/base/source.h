#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace shapescope {

/// Where a piece of Python text lives, which tells an edit to it where to go.
struct SourcePlace {
    enum class Kind { Script, ImportedModule, Definitions, Argument, Binding };

    Kind kind = Kind::Script;
    std::string file;  ///< The script or pipeline file; empty when there is none.
    int stage = -1;    ///< Argument and Binding: the position in Pipeline::stages.
    std::string key;   ///< Argument and Binding: the name.
    int firstLine = 1; ///< The line of `file` on which the text starts.

    bool operator==(const SourcePlace&) const = default;
    /// The same argument, binding, script or module, wherever it stands in a file.
    bool isSameText(const SourcePlace& other) const {
        return kind == other.kind && stage == other.stage && key == other.key &&
               (kind != Kind::ImportedModule || file == other.file);
    }
};

/// Immutable UTF-8 text.
class Source {
public:
    explicit Source(std::string text, SourcePlace place = {});

    const std::string& text() const { return m_text; }
    const SourcePlace& place() const { return m_place; }
    /// The line within the file, from 1.
    int lineOf(std::uint32_t offset) const;
    /// The offset at which the line that holds `offset` starts.
    std::uint32_t lineStart(std::uint32_t offset) const;
    /// The line that holds `offset`, without its line break.
    std::string_view lineText(std::uint32_t offset) const;

private:
    std::string m_text;
    SourcePlace m_place;
    std::vector<std::uint32_t> m_lineStarts;
};

using SourcePtr = std::shared_ptr<const Source>;

/// The bytes [begin, end) of a source. The default is nowhere.
struct Span {
    SourcePtr source;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    explicit operator bool() const { return source != nullptr; }
    bool operator==(const Span&) const = default;

    std::string_view text() const;
    /// From 1; 0 for nowhere.
    int line() const;
    /// In characters, from 1; 0 for nowhere.
    int column() const;
    bool contains(const Span& other) const;
};

} // namespace shapescope
