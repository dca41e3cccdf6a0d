#pragma once

#include "core/checks/blame.h"
#include "core/checks/fixes/rewrite.h"
#include "core/checks/steps.h"

namespace shapescope::checks {

/// One error, and the repairs that come to mind for it, the likeliest first. They are tried before they are offered,
/// so a proposal need not be sure to work. It must be what someone could have meant.
class FixContext {
public:
    FixContext(const Dataflow& flow, const Diagnostic& diagnostic);

    const Dataflow& flow;
    const Diagnostic& diagnostic;
    const Fault& fault;
    /// The call of the user's that failed; null if there is none.
    StepPtr call;
    /// Where it surfaces; null outside any stage.
    const FlowStage* stage;
    /// The call that is blamed; null if there is none.
    StepPtr culprit;
    std::vector<SuspectOperand> suspects;
    std::vector<Proposal> proposals;

    bool is(std::initializer_list<Code> codes) const;
    /// The stage's own call failed, and it matches.
    bool atStage(const OpPattern& pattern) const;
    /// The elements that enter the stage; null if it has no input, or their type is not known.
    const ElementType* input() const;
    /// The calls that match, behind what the failed call was given, nearest first.
    std::vector<StepPtr> behind(const OpPattern& pattern) const;

    void propose(std::string title, std::function<void(Rewrite&)> edit, std::string cost = {});
    void proposeText(std::string title, const Span& span, std::string text, std::string cost = {});
    /// `pattern` has `$` for the operand, which is one of the failed call.
    void proposeWrap(std::string title, const Operand& operand, std::string pattern, std::string cost = {});
    void proposeArgument(const StepPtr& step, std::string_view parameter, std::string code, std::string cost = {});
    /// Puts the call's data in its place. The call that failed is taken out only if it has nothing to do.
    void proposeRemoval(std::string title, const StepPtr& step);
    /// A new map before the stage.
    void proposeMap(std::string title, std::string function, std::string cost = {});
};

/// For lists among the argument whose rows differ in length.
void proposeForRows(FixContext& context, const Operand& data);

// The families of repairs, one to a file.
void proposeForLabels(FixContext& context);
void proposeForData(FixContext& context);
void proposeForFeatures(FixContext& context);
void proposeForGraphs(FixContext& context);
void proposeForPython(FixContext& context);
void proposeForYields(FixContext& context);
void proposeForTypes(FixContext& context);
void proposeForBatches(FixContext& context);
void proposeForStages(FixContext& context);
void proposeForLengths(FixContext& context);
void proposeForShapes(FixContext& context);
void proposeForModelInputs(FixContext& context);
void proposeForLayers(FixContext& context);

struct FedComponent;
/// Makes the Input that `input` stems from take examples of that shape.
void proposeInputShape(FixContext& context, const TensorType& input, const StaticShape& example);
/// Batches the datasets that a model is given unbatched.
void proposeBatching(FixContext& context, const FedComponent& component);

} // namespace shapescope::checks
