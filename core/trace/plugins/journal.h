#pragma once

#include "core/trace/python/plugins.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

// What a script did on its way to each stage, as one straight run of code. A statement stands for all that happened
// inside it, unless it made stages: then the statements and parameters inside it are there too.

namespace shapescope::python {

struct Runtime;

struct JournalEntry {
    NamespacePtr scope;
    /// Null for a parameter.
    const syntax::Statement* statement = nullptr;
    /// Of a `for` whose body follows: which turn starts. Else -1.
    Index turn = -1;
    bool makesStages = false;
    /// The variables of the script that functions assigned while it ran.
    std::vector<std::string> globals;
    /// The variables in sight that hold something which it may have changed in place, under whichever name.
    std::vector<std::pair<const Namespace*, std::string>> changed;
    /// It may have drawn from a random generator.
    bool draws = false;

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
    std::vector<JournalEntry> entries;
    /// By the stage's number.
    std::map<int, Moment> moments;
};

/// Writes the Journal as the script runs.
class JournalKeeper : public Observer {
public:
    explicit JournalKeeper(Runtime& runtime) : m_runtime(runtime) {}

    const Journal& journal() const { return m_journal; }
    /// That stage is about to be made.
    void noteStage(int number);
    /// For stages that an op has made by itself.
    void noteNewStages();

    void starting(const syntax::Statement& statement) override;
    void finished(const syntax::Statement& statement) override;
    void turning(const syntax::For& loop, Index turn) override;
    void entering(const UserFunction& function, const NamespacePtr& names, const Arguments& arguments) override;

    /// Only a script has a journal.
    bool isKept = false;

private:
    struct Progress {
        std::size_t entries = 0;
        std::size_t stages = 0;
        std::size_t assignments = 0;
    };

    bool isRecording() const;
    void noteChanges(JournalEntry& entry);

    Runtime& m_runtime;
    Journal m_journal;
    /// For each running statement, by its depth.
    std::map<int, Progress> m_started;
    /// How often the changes of each statement have been looked for.
    std::map<const syntax::Statement*, int> m_readings;
};

/// Python for numbers, text, dtypes, shapes and nests of those, if it takes at most `limit` bytes.
std::optional<std::string> literalOf(const Value& value, std::size_t limit = 200);

} // namespace shapescope::python
