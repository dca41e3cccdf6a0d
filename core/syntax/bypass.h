#pragma once

#include "core/syntax/code_index.h"

#include <optional>

// A call that is switched off stands in a comment, from which it comes back byte for byte:
//
//     # bypassed: ds = ds.shuffle(9)          a statement; alone in its block, behind `pass`
//     # bypassed: .shuffle(9)                 a line of a chain in brackets; ` ...` joins the next line to it
//     # bypassed after map: .shuffle(9)       a part of the statement below; `map #2` counts within it
//
// Further lines of the call follow behind `# `.

namespace shapescope::syntax {

struct Bypass {
    /// The comments, with the `pass` or the line break that came with them.
    Span written;
    /// The text that was taken out, where it goes, and where it has the method's name.
    std::string code;
    std::uint32_t at = 0;
    std::size_t nameAt = 0;
    /// In the first comment: the call, as far as that line has it, and the name of the method, or of the function whose
    /// result `apply` gets.
    Span call;
    Span name;

    /// Of a part of a statement: what the method was called on.
    const Expression* receiver = nullptr;
    /// Of a statement: what it assigned, and the one that it stood before, or else after.
    ExpressionPtr target;
    const Statement* next = nullptr;
    const Statement* previous = nullptr;
};

/// A quick look, without which a text has none.
bool mayHaveBypasses(std::string_view text);
/// In order. A comment that no longer fits the code around it is none.
std::vector<Bypass> bypassesIn(const CodeIndex& code);
/// What a comment calls the receiver: "map", or "map #2". Empty if it has no name.
std::string labelOf(const CodeIndex& code, const Expression& receiver);

/// Stands before the name of a bypassed method while its call is back in the code.
inline constexpr std::string_view bypassMark = "bypassed__";
bool isMarked(const Expression& call);

/// A text with its bypassed calls back in their places, and marked. So they are edited as any others are.
class RestoredCode {
public:
    explicit RestoredCode(const SourcePtr& written);

    const SourcePtr& written() const { return m_written; }
    const CodeIndex& index() const { return *m_index; }
    /// What has that span in the written text, or the call that a comment there holds; null if nothing does.
    const Expression* find(const Span& span) const;
    /// Nowhere for what lies in a bypassed call.
    Span writtenSpan(const Span& restored) const;

private:
    /// Those bytes of the written text have given way to those of the restored one.
    struct Change {
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
        std::uint32_t newBegin = 0;
        std::uint32_t newEnd = 0;
    };

    SourcePtr m_written;
    std::unique_ptr<CodeIndex> m_index;
    std::vector<Change> m_changes;
    /// From where each bypassed call starts in its comment to where its name is now.
    std::map<std::uint32_t, std::uint32_t> m_names;
};

/// Puts the marked calls into comments. Nothing if one of them would not come back as it is.
std::optional<std::string> withBypassComments(const std::string& restored);

} // namespace shapescope::syntax
