#pragma once

#include "core/checks/blame.h"
#include "core/checks/fixes/rewrite.h"
#include "core/checks/steps.h"

namespace shapescope::checks {

/// One error, and the repairs that come to mind for it, the likeliest first. They are tried before they are offered,
/// so a proposal need not be sure to work. It must be what someone could have meant.
class Trouble {
public:
    Trouble(const Plan& plan, const Diagnostic& diagnostic);

    const Plan& plan;
    const Diagnostic& diagnostic;
    const Fault& fault;
    /// The call of the user's that failed; null if there is none.
    StepPtr call;
    /// Where it surfaces; null outside any stage.
    const TracedStage* stage;
    /// The call that is blamed; null if there is none.
    StepPtr culprit;
    std::vector<Accused> accused;
    std::vector<Proposal> proposals;

    bool is(std::initializer_list<Code> codes) const;
    /// The stage's own call failed, and it has one of these verbs.
    bool atStage(std::string_view verbs) const;
    /// The elements that enter the stage; null if it has no input, or their type is not known.
    const ElementType* input() const;
    /// The calls with one of these verbs behind what the failed call was given, nearest first.
    std::vector<StepPtr> behind(std::string_view verbs) const;

    void propose(std::string title, std::function<void(Rewrite&)> edit, std::string cost = {});
    void proposeText(std::string title, const Span& span, std::string text, std::string cost = {});
    /// `pattern` has `$` for the operand, which is one of the failed call.
    void proposeWrap(std::string title, const Operand& operand, std::string pattern, std::string cost = {});
    void proposeArgument(const StepPtr& step, std::string_view parameter, std::string code, std::string cost = {});
    /// A new map before the stage.
    void proposeMap(std::string title, std::string function, std::string cost = {});
};

// The families of repairs, one to a file.
void proposeForData(Trouble& trouble);
void proposeForFeatures(Trouble& trouble);
void proposeForPython(Trouble& trouble);
void proposeForTypes(Trouble& trouble);
void proposeForBatches(Trouble& trouble);
void proposeForStages(Trouble& trouble);
void proposeForShapes(Trouble& trouble);

} // namespace shapescope::checks
