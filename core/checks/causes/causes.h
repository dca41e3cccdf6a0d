#pragma once

#include "core/checks/blame.h"
#include "core/checks/steps.h"

namespace shapescope::checks {

/// One fault whose cause is being looked for.
class BlameContext {
public:
    BlameContext(const Dataflow& flow, const Fault& fault);

    const Dataflow& flow;
    const Fault& fault;
    /// The call of the user's that failed; null if there is none.
    StepPtr failed;
    /// Where it surfaces; null outside any stage.
    const FlowStage* stage;
    /// Inside an op that is made of others, what the user passed stands for what the op made of it.
    std::vector<SuspectOperand> suspects;

    bool is(std::initializer_list<Code> codes) const;
    /// The first stage of the lane in which it surfaces; null outside any stage.
    const FlowStage* source() const;
    bool isSource(const StepPtr& step) const;
    /// "reshape on line 6 {deed}". Empty for no step, and for the one that failed.
    std::optional<Cause> blame(const StepPtr& step, std::string_view deed, std::string brief) const;
    /// The same for a property that `maker` gave to a value. A parser passes the blame on to the feature's spec.
    std::optional<Cause> blameMaker(const TensorType& value, const StepPtr& maker, std::string_view deed,
                                    std::string brief) const;
    /// Where a Python value was written.
    Cause blameText(const Span& written, std::string message, std::string brief) const;
};

// The families of causes, one to a file. Each is empty where it has nothing to say.
std::optional<Cause> causeInStructure(const BlameContext& context);
std::optional<Cause> causeInLayers(const BlameContext& context);
std::optional<Cause> causeInLabels(const BlameContext& context);
std::optional<Cause> causeInGraph(const BlameContext& context);
std::optional<Cause> causeInValues(const BlameContext& context);
std::optional<Cause> causeInShape(const BlameContext& context, const SuspectOperand& suspect);
/// Of a value that has not the shape which is stated for it, with -1 for an open size.
std::optional<Cause> causeOfMisfit(const BlameContext& context, const SuspectOperand& suspect,
                                   std::vector<Index> stated);
std::optional<Cause> causeInType(const BlameContext& context, const SuspectOperand& suspect);

/// What tells the elements of a joining stage's inputs apart.
std::optional<Cause> causeInSides(const BlameContext& context, const FlowStage& join);

} // namespace shapescope::checks
