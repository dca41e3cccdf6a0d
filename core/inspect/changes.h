#pragma once

#include "core/base/subject.h"

// What a fix or a save changes, line by line. Nothing here traces.

namespace shapescope {

struct ChangedLine {
    enum class Kind { Kept, Removed, Added };

    Kind kind = Kind::Kept;
    /// From 1: in the old text if it is removed, else in the new one.
    int number = 0;
    /// With its line end, if it has one.
    std::string text;
};

/// Changed lines, with those around them.
struct Hunk {
    /// Where it starts in each text, from 1.
    int oldLine = 0;
    int newLine = 0;
    std::vector<ChangedLine> lines;
};

/// Of a file, or of one cell of a notebook, whose lines are then counted within that cell.
struct FileChanges {
    std::string file;
    /// From 1; 0 for a whole file.
    int cell = 0;
    std::vector<Hunk> hunks;
};

/// Empty if nothing differs. Pipelines are compared as their files. `context` lines are kept around each change.
std::vector<FileChanges> changesBetween(const Subject& before, const Subject& after, int context = 3);
/// What saving the subject under that name would change on disk. Throws Error if it cannot be saved so.
std::vector<FileChanges> changesOnSaving(const Subject& subject, const std::string& file, int context = 3);
/// As `diff -u` prints them.
std::string unifiedText(const std::vector<FileChanges>& changes);

} // namespace shapescope
