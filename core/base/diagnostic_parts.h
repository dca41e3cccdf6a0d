#pragma once

#include "core/base/subject.h"

// What the diagnostics of the checks and those of a report have in common.

namespace shapescope {

enum class Severity { Error, Warning, Note, Unsupported };
/// "error", "warning", "note" or "unsupported".
std::string_view nameOf(Severity severity);

struct Place {
    int stage = 0; ///< From 1; 0 outside any stage.
    int line = 0;  ///< 0 where there is no file.
    Span span;     ///< The user's own text to underline, if there is any.
};

/// A value that took part, for "records is [1]; record_defaults[0] is []".
struct NamedOperand {
    std::string name;
    std::string description;
};

/// A repair that has been checked.
struct Fix {
    std::string title; ///< "Move Filter before Batch"
    /// What it does to the shapes, and any data that it drops.
    std::string effect;
    /// The subject once it is repaired: a pipeline for a pipeline, a script for a script.
    Subject result;
};

} // namespace shapescope
