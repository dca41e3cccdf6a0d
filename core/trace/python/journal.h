#pragma once

#include "core/syntax/tree.h"
#include "core/trace/python/objects.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

// What a script did on its way to each stage, as one straight run of code. A statement stands for all that happened
// inside it, unless it made stages: then the statements and parameters inside it are there too.

namespace shapescope::python {

struct JournalEntry {
    NamespacePtr scope;
    /// Null for a parameter.
    const syntax::Statement* statement = nullptr;
    /// Of a `for` whose body follows: which turn starts. Else -1.
    Index turn = -1;
    bool makesStages = false;
    /// The variables of the script that functions assigned while it ran.
    std::vector<std::string> globals;

    std::string parameter;
    Value value;
    /// What the caller wrote, and where its names belong. Empty if nothing was written for this parameter alone.
    Span argument;
    NamespacePtr argumentScope;
};

/// The time at which a stage was made.
struct Moment {
    std::size_t entries = 0;
    NamespacePtr scope;
    /// The variables in sight that held short plain values.
    std::map<std::pair<const Namespace*, std::string>, std::string> literals;
};

struct Journal {
    bool isKept = false;
    std::vector<JournalEntry> entries;
    /// By the stage's number.
    std::map<int, Moment> moments;
};

/// Python for numbers, text, dtypes, shapes and nests of those, if it takes at most `limit` bytes.
std::optional<std::string> literalOf(const Value& value, std::size_t limit = 200);

} // namespace shapescope::python
