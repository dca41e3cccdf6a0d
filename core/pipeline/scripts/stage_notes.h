#pragma once

#include "core/pipeline/scripts/script_code.h"

// What the comments of a script say of its stages. A stage's note is the comment that follows it on its line. Where
// other code follows it, the note stands above the statement, behind the stage's name: `# shuffle: why`.

namespace shapescope {

inline constexpr std::string_view silenceWords = "# shapescope: silence";

/// A note takes the place of `span`, behind `before` and ahead of `after`. An empty one does so without them.
struct NotePlace {
    Span span;
    std::string before;
    std::string after;
    std::string note;
};

/// Of a stage that has an expression.
NotePlace notePlaceOf(const ScriptCode& script, int stage);
/// Where the line ends on which a comment can silence the warnings of a stage that has an expression.
std::uint32_t silencePlaceOf(const WrittenStage& stage);
std::vector<std::string> silencedAt(const WrittenStage& stage);

} // namespace shapescope
