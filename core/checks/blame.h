#pragma once

#include "core/checks/diagnostic.h"
#include "core/facts/dataflow.h"

// From the property of an operand that is wrong, back to the call that made it so.

namespace shapescope::checks {

/// A Suspect of a fault, looked up among the operands of the call that failed.
struct SuspectOperand {
    /// The argument or its item. For a component of an element, the dataset.
    const Operand* operand = nullptr;
    /// Null for a Python value.
    const TensorType* type = nullptr;
    /// Its position among the components of a dataset's element; -1 if it is none.
    int component = -1;
    Aspect aspect = Aspect::Value;
    int axis = -1;
    std::string name;
    /// The shape that it had when a run failed.
    std::optional<Shape> seen;
};

/// For messages: "label", "component 1" or "the element".
std::string componentName(const ElementType& element, int component);

/// The likeliest first. They point into the fault.
std::vector<SuspectOperand> suspectsOf(const Fault& fault);

/// The shape that ensure_shape, set_shape or reshape is given; -1 stands for an open size.
std::optional<std::vector<Index>> statedShape(const Step& step);

/// The failure met a batch that is shorter than the others: the stage that made it.
const FlowStage* shortBatchOf(const Dataflow& flow, const Fault& fault);

/// Empty where the call that failed is itself the thing to change.
std::optional<Cause> causeOf(const Dataflow& flow, const Fault& fault);

/// The call as a cause, at its own line.
Cause causeAt(const Dataflow& flow, const StepPtr& step, std::string message, std::string brief);
/// For messages: "stage 3, Batch," or "reshape on line 6".
std::string whereIs(const Dataflow& flow, const StepPtr& step);

} // namespace shapescope::checks
