#pragma once

#include "core/trace/plugins/questions/supplied_values.h"
#include "core/trace/python/plugins.h"

namespace shapescope::python {

class LiveAnswers;
struct Runtime;

/// An expression that a stage needs, and whose value is not known.
struct Unanswered {
    Span span;
    Value opaque;
    int stage = 0;
    /// It is worth asking even if that stage could be built.
    bool isCondition = false;
};
/// The key of an expression among the answers: its text on one line.
std::string questionName(std::string_view code);
/// A TensorSpec or the like, or a nest of them.
bool isSpec(const Value& value);

/// What to ask a person, and what they have answered.
class Questions : public Answers, public Observer {
public:
    explicit Questions(Runtime& runtime) : m_runtime(runtime) {}

    /// `name` is a questionName.
    void answer(const std::string& name, const Value& value);
    /// The answer itself, or for a type alone, a tensor of that type without data.
    Value standIn(const Value& answer, const Span& span);
    /// The first Opaque in the value, or else why the first tainted tensor in it is not known.
    std::optional<Value> unknownIn(const Value& value);

    void ask(const Span& span, const Value& opaque, int stage);
    /// Asks for the condition that `cause` stands for, if there is one.
    void askCondition(const Opaque& cause, int stage);
    std::vector<Unanswered> asked;
    SuppliedValues supplied;
    /// Null without a live run.
    std::shared_ptr<LiveAnswers> live;

    Value review(const syntax::Expression& expression, Value value, bool hasUnknownPart) override;
    const Value* answerFor(const Span& span) const override;
    std::optional<bool> outcomeOf(const Span& condition, bool isKnown) override;
    bool excuses(const Fault& fault) const override;
    Value excuse(const Fault& fault) override;
    void undecided(const Span& condition, const Value& cause, std::size_t stagesBefore) override;

private:
    void askInStage(const syntax::Expression& expression, const Value& opaque, bool hasUnknownPart);

    Runtime& m_runtime;
    Variables m_answers;
    /// Each condition that was not known, with the Opaque that stands for what it decides.
    std::vector<std::pair<Span, Value>> m_conditions;
};

} // namespace shapescope::python
