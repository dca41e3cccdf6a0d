#pragma once

#include "core/trace/python/plugins.h"

namespace shapescope {
class Tracer;
}

namespace shapescope::python {

class Questions;
class Stages;
struct Runtime;

/// Keeps a dataset from vanishing into code that is not followed, and the one before it from running in its place.
class UnknownDatasets : public Observer {
public:
    UnknownDatasets(Runtime& runtime, Questions& questions, Stages& stages)
        : m_runtime(runtime), m_questions(questions), m_stages(stages) {}

    /// Why it is not known whether this value is the dataset of that stage; nothing if it surely is. The value is None
    /// for a stage that is chosen only because it is the last.
    std::optional<Opaque> doubtOf(int stage, const Value& value) const;

    void unfollowed(const UnfollowedCall& call, const Conduct& conduct, const Value& result) override;
    void assigning(const NamespacePtr& home, const std::string& name, const Value& value) override;
    void finished(const syntax::Statement& statement) override;
    void undecided(const Span& condition, const Value& cause, std::size_t stagesBefore) override;

private:
    /// The result of an unfollowed call that may be a dataset.
    struct Candidate {
        Value result;
        Span call;
        /// Of a known function: the arguments that kept it from being followed.
        std::vector<Span> unknownArguments;
    };

    void lose(const Value& opaque);
    bool holdsDataset(const Value& value) const;
    void source(const NamespacePtr& home, const std::string& name, const syntax::Statement& statement);

    Runtime& m_runtime;
    Questions& m_questions;
    Stages& m_stages;
    std::optional<Candidate> m_candidate;
    /// The variables and attributes to which the running statement has given an unknown dataset.
    std::vector<std::pair<NamespacePtr, std::string>> m_assigned;
    /// The stages that were made under an unknown condition.
    std::map<int, Opaque> m_conditional;
    Value m_lastCondition;
    /// The result of the last call that surely gives no dataset.
    Value m_lastOther;
    /// The Opaques that have taken the place of a dataset, and have not become stages.
    Values m_lost;
    /// The number of stages when a variable was last left with one of two datasets, and why.
    std::optional<std::pair<int, Opaque>> m_lastChoice;
};

/// The library's function at this canonical path gives a dataset, or several.
bool makesDataset(std::string_view path);
/// Neither it nor any method of its result gives a dataset.
bool makesNoDataset(std::string_view path);
/// An unknown value counts as a dataset where it is used as only a dataset is.
bool isUsedAsDataset(const Tracer& tracer, const Argument& object, std::string_view method);
/// As in `train_ds`.
bool isNamedAsDataset(std::string_view name);

} // namespace shapescope::python
