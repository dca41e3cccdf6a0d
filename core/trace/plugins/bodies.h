#pragma once

#include "core/trace/python/objects.h"

namespace shapescope::python {

class JournalKeeper;
struct Runtime;

/// What a call of a function may change, among the things that exist before it.
struct Influence {
    /// The random generators that it may draw from.
    Values generators;
    /// Anything else in memory.
    bool changesState = false;
    bool writesFiles = false;
};

/// The variables outside a function that it may read, through the functions and objects that it uses too.
std::vector<std::pair<std::string, Value>> variablesReachedBy(const Interpreter& interpreter, const Value& function);

/// Runs the user's functions on behalf of a library that calls them.
class Bodies {
public:
    Bodies(Runtime& runtime, JournalKeeper& journal) : m_runtime(runtime), m_journal(journal) {}

    Influence influenceOf(const Value& function) const;
    /// How many expressions and statements have been run, with each op's work counted in too.
    std::int64_t effort() const;

    // For an interpreter whose script has ended, and whose trace nobody reads.

    /// Runs `action` eagerly, and lets every fault through. It is code::Unsupported unless all that ran was followed.
    void follow(const std::function<void()>& action);
    /// Within `follow`: throws code::Unsupported unless all so far was followed, and renews the limits of work.
    void confirm();
    /// What has been followed has drawn numbers that no seed of NumPy's or Python's global generators decides.
    bool hasDrawnElsewhere() const { return m_hasDrawnElsewhere; }
    /// Frees what the last `follow` has left, if that has changed nothing that was there before.
    void sweep();

private:
    Runtime& m_runtime;
    JournalKeeper& m_journal;
    std::int64_t m_timesMet = 0;
    std::uint64_t m_randomIdentity = 0;
    std::size_t m_namespaces = 0;
    bool m_hasDrawnElsewhere = false;
};

} // namespace shapescope::python
