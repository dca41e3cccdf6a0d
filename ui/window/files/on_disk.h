#pragma once

#include "core/base/subject.h"

// A document against what its files hold, which other programs may change at any time.

namespace shapescope::ui {

/// What `file` holds, and for a script what the modules hold that `document` has changed. Throws as `openSubject` does.
Subject readFromDisk(const std::string& file, const Subject& document);
/// Nothing if the file is gone or broken.
std::optional<Subject> readIfPossible(const std::string& file, const Subject& document);

struct Reconciled {
    /// The document, with each file that has changed on disk and not here taken from there.
    Subject merged;
    /// The same, with those that have changed on both sides too.
    Subject reloaded;
    /// The paths of those.
    std::vector<std::string> conflicts;
    bool hasChanged = false;
    /// `merged`, and `reloaded`, is what the disk holds.
    bool isMergedSaved = true;
    bool isReloadedSaved = true;
};

/// `known` is what the disk held when it was last read or written.
Reconciled reconcile(const Subject& document, bool isModified, const Subject& known, const Subject& disk);

} // namespace shapescope::ui
