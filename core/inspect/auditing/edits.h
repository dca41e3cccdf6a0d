#pragma once

#include "core/inspect/auditing/trail.h"

// What the edits that come from an audit share.

namespace shapescope::auditing {

/// Python for a function that gets an element.
struct ElementCode {
    /// Gets the number of a component and the Python for it, and gives what is to take its place.
    using Change = std::function<std::string(int leaf, const std::string& value)>;

    Structure nest;
    /// Each item of the nest is a parameter.
    bool isSpread = false;
    std::vector<std::string> parameters;

    static ElementCode of(const ElementSpec& element);
    /// The element with its components changed.
    std::string rebuilt(const Change& change) const;
};

/// By the stage that they are to follow.
using Insertions = std::map<int, std::vector<Stage>>;
/// Throws Error if the file is not the one that was audited, or as `requireNoNewError` does.
OpenFile withInsertions(const OpenFile& file, const Audit& audit, const Insertions& insertions);

/// Throws Error if the edit has brought an error of a new kind.
void requireNoNewError(const OpenFile& file, const OpenFile& edited);

Error cannotFilter(const std::string& reason);
/// That source is a call of Keras's in a script, which reads its files before any stage can leave one out. Or
/// it was, and has been spelt out.
bool needsUnfolding(const OpenFile& file, int source);
/// Spells those sources out as plain stages, without the files that are given for each.
OpenFile withFoldersUnfolded(const OpenFile& file, const std::map<int, std::vector<std::string>>& leftOut);

} // namespace shapescope::auditing
