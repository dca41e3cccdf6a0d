#pragma once

#include "core/trace/python/objects.h"
#include "core/trace/registry.h"

namespace shapescope::python {

class JournalKeeper;
class Questions;
struct Runtime;

/// Traces the calls that are stages, as far as what is not known allows.
class Stages {
public:
    Stages(Runtime& runtime, Questions& questions, JournalKeeper& journal)
        : m_runtime(runtime), m_questions(questions), m_journal(journal) {}

    /// Here and now, a call of the op is a stage.
    bool makesStage(const Op& op) const;
    /// With answers in place of the arguments that are not known.
    Value call(const Op& written, Arguments arguments, const CallSite& site);
    /// The stage that this method of an unknown object is taken for; null if none. So the stages after one that failed,
    /// or is not known, are still listed.
    const Op* methodOf(const Argument& object, std::string_view name) const;
    /// A dataset that no stage made, or one that is not known, gets a source of its own.
    Value sourced(const Value& value, const Span& span);

    /// Before and after the call of an op that is no stage, but may give a dataset.
    void prepare(std::string_view path, Arguments& arguments);
    Value finish(std::string_view path, const Value& result, const CallSite& site);

    /// The stage keeps its type, but does not run, and `cause` is reported.
    void doubt(int number, const Opaque& cause);
    /// That stage, or one that it reads, was not built.
    bool isBlocked(int number) const { return number <= std::ssize(m_isBlocked) && m_isBlocked[number - 1]; }

private:
    /// A live run computes the stage that is being traced.
    bool isStreamed() const;
    void answer(const Op& op, const std::vector<std::string>& names, Arguments& arguments);
    Arguments standIn(const Op& op, const std::vector<std::string>& names, Arguments& arguments);
    void excuseErrors(std::size_t firstFinding);
    void doubtFile(int number, const Opaque& cause, std::size_t firstFinding);
    Value settle(const Value& result);

    Runtime& m_runtime;
    Questions& m_questions;
    JournalKeeper& m_journal;
    std::vector<bool> m_isBlocked;
};

} // namespace shapescope::python
