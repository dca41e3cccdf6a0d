#include "core/checks/fixes/patching.h"

#include "core/base/error.h"
#include "core/base/line_diff.h"
#include "core/syntax/comments.h"

#include <algorithm>
#include <map>

namespace shapescope::checks {
namespace {

using syntax::CommentIndex;

struct PatchedText {
    std::string text;
    /// Where the text of each patch lies in it.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> places;
};

/// Sorts the patches by their place.
PatchedText withPatches(const Source& source, std::vector<Patch>& patches) {
    std::ranges::stable_sort(patches, {},
                             [](const Patch& patch) { return std::pair(patch.span.begin, patch.span.end); });
    PatchedText result;
    std::string& text = result.text;
    std::size_t done = 0;
    for (const Patch& patch : patches) {
        if (patch.span.begin < done)
            throw unsupported("This edit");
        text += source.text().substr(done, patch.span.begin - done);
        const std::size_t begin = text.size();
        const bool isDos = lineEndAt(source.text(), patch.span.begin) == "\r\n";
        for (const char c : patch.text)
            text += c == '\n' && isDos && !text.ends_with('\r') ? "\r\n" : std::string(1, c);
        result.places.emplace_back(begin, text.size());
        done = patch.span.end;
    }
    text += source.text().substr(done);
    return result;
}

std::string_view blanksBefore(const Span& comment) {
    const std::string_view lead = syntax::leadOf(comment);
    return lead.substr(lead.find_last_not_of(" \t") + 1);
}

std::string_view indentationAt(const Source& source, std::uint32_t offset) {
    return indentationOf(source.lineText(offset));
}

/// With its line, if it has that to itself.
Patch deletionOf(const Span& comment) {
    const std::string& text = comment.source->text();
    Span span = comment;
    span.begin -= static_cast<std::uint32_t>(blanksBefore(comment).size());
    if (syntax::startsLine(comment))
        span.end = static_cast<std::uint32_t>(std::min(text.find('\n', comment.end), text.size() - 1) + 1);
    return {span};
}

bool deletesLines(const Patch& patch) {
    const Span& span = patch.span;
    return patch.text.empty() && span.end > span.begin && syntax::leadOf(span).empty() &&
           (span.text().ends_with('\n') || span.end == span.source->text().size());
}

/// Gives each patch the comments that it covers, unless they move or the new text repeats them.
void keepCoveredComments(const CommentIndex& before, const CommentIndex& after, const std::vector<Span>& moved,
                         std::vector<Patch>& patches) {
    std::map<std::string_view, int> lost;
    for (const Span& comment : before.all())
        lost[comment.text()] += std::ranges::count(moved, comment) == 0;
    for (const Span& comment : after.all())
        --lost[comment.text()];
    for (Patch& patch : patches)
        for (const Span& comment : before.all())
            if (!patch.isTyped && patch.span.contains(comment) && std::ranges::count(moved, comment) == 0 &&
                patch.text.find(comment.text()) == std::string::npos && lost[comment.text()]-- > 0)
                patch.comments.push_back(comment);
}

std::string withPatchesAndComments(const SourcePtr& source, std::vector<Patch> patches) {
    const CommentIndex before(source);
    std::vector<Span> moved;
    for (const Patch& patch : patches)
        moved.insert(moved.end(), patch.comments.begin(), patch.comments.end());
    for (const Span& comment : moved)
        if (std::ranges::none_of(patches, [&](const Patch& patch) { return patch.span.contains(comment); }))
            patches.push_back(deletionOf(comment));
    PatchedText code = withPatches(*source, patches);
    if (before.all().empty())
        return code.text;

    const auto draft = std::make_shared<const Source>(std::move(code.text));
    const CommentIndex after(draft);
    keepCoveredComments(before, after, moved, patches);
    std::vector<Patch> insertions;
    for (std::size_t i = 0; i < patches.size(); ++i) {
        // The blanks and line breaks around a patch's code may lie on its neighbours' lines.
        auto [first, last] = code.places[i];
        const auto isSpace = [&](std::uint32_t at) {
            return std::string_view(" \t\r\n\\").find(draft->text()[at]) != std::string_view::npos;
        };
        while (first < last && isSpace(first))
            ++first;
        while (first < last && isSpace(last - 1))
            --last;
        for (const Span& comment : patches[i].comments) {
            const bool isLeftAlone = deletesLines(patches[i]);
            if (isLeftAlone || syntax::startsLine(comment)) {
                const std::uint32_t at = after.freeLineStart(first);
                const std::string_view indentation =
                    isLeftAlone ? indentationAt(*source, comment.begin) : indentationAt(*draft, at);
                insertions.push_back({{draft, at, at}, fmt::format("{}{}\n", indentation, comment.text())});
            } else {
                std::uint32_t at = after.freeLineEnd(last);
                // One that was covered stood before the comment that is left on the line.
                if (const Span left = after.beside(at); left && patches[i].span.contains(comment))
                    at = left.begin - static_cast<std::uint32_t>(blanksBefore(left).size());
                insertions.push_back({{draft, at, at}, fmt::format("{}{}", blanksBefore(comment), comment.text())});
            }
        }
    }
    return withPatches(*draft, insertions).text;
}

} // namespace

std::string patched(const SourcePtr& source, std::vector<Patch> patches) {
    std::string text = withPatchesAndComments(source, std::move(patches));
    // A file that ends without a line break still does.
    const bool isFile =
        source->place().kind == SourcePlace::Kind::Script || source->place().kind == SourcePlace::Kind::ImportedModule;
    if (isFile && !source->text().empty() && !source->text().ends_with('\n') && text.ends_with('\n'))
        text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
    return text;
}

} // namespace shapescope::checks
