#pragma once

#include "core/checks/diagnostic.h"
#include "core/checks/fixes/model_edits.h"
#include "core/checks/steps.h"
#include "core/checks/torch/recorded_flow.h"
#include "core/facts/facts.h"
#include "core/syntax/code_index.h"

namespace shapescope::checks {

/// One diagnostic of a PyTorch script, while its cause and its fixes are looked for.
class Inquiry {
public:
    Inquiry(const RecordedFlow& recorded, const Facts& facts, Diagnostic& found, const FlowValue* op,
            Mishap mishap = {})
        : recorded(recorded), facts(facts), found(found), op(op), mishap(mishap) {}

    const RecordedFlow& recorded;
    const Facts& facts;
    Diagnostic& found;
    /// What failed, or is warned of; may be null.
    const FlowValue* op;
    const Mishap mishap;

    /// The exception's message holds one of these phrases, written as in an explanation.
    bool says(std::string_view phrases) const;
    /// The op's operand at that position; null if it has none.
    const FlowValue* operand(std::size_t position = 0) const;
    /// That of the record or the batch of the mishap; null if there is none.
    const Lane* lane() const;
    /// The loader's last batch, if that is what the script was working on, and it is shorter than the others.
    const Lane* shortBatchLane() const;

    /// Always true, so that a family of causes can end with it.
    bool state(Code code, std::string message, std::string help = {});
    // The first that is blamed counts. "Resize on line 6 {deed}"
    void blame(const Span& span, std::string_view subject, std::string deed);
    void blame(const StepPtr& step, std::string deed);
    /// Its call, or that which made its transform or module.
    void blame(const FlowValue& value, std::string deed);
    /// Nothing else is to blame than the place where it surfaces.
    void blameNothingElse() { m_isSettled = true; }
    void offer(std::string title, Edit edit, std::string cost = {});

    const syntax::CodeIndex& codeOf(const Span& span) const;
    /// Null unless an expression has just that span.
    const syntax::Expression* expressionAt(const Span& span) const;
    /// The `for` whose head is at that place; null if there is none.
    const syntax::For* loopAt(const Span& place) const;
    /// Null unless the person has written the object's class.
    const syntax::ClassDefinition* classOf(const live::RecordedObject* object) const;
    /// Of one of the person's classes; null if it has none of that name.
    const syntax::FunctionDefinition* methodOf(const live::RecordedObject* object, std::string_view name) const;
    /// The value that was last assigned to a name or an attribute such as `self.rng`; nowhere if none was.
    Span definitionOf(const Span& target) const;

private:
    bool m_isSettled = false;
    mutable std::map<SourcePtr, std::unique_ptr<syntax::CodeIndex>> m_code;
};

/// For messages: a class without its modules, or a function's name.
std::string nameOf(const FlowValue& op);
Span firstLineOf(const Span& span);
/// -1 if it has no such axis, which may count from the end.
Index sizeAt(const FlowValue& value, int axis);

} // namespace shapescope::checks
