#pragma once

#include "core/checks/torch/recorded_flow.h"

namespace shapescope::checks {

/// Adds the steps of one trace to the dataflow, as ops of that stage. `others` are further runs of the same code, which
/// give more samples, and show what varies. The step `failing` becomes `recorded.failed`.
void lowerTrace(RecordedFlow& recorded, const live::RecordedTrace& trace,
                const std::vector<const live::RecordedTrace*>& others, int stage, live::Id failing);

/// Adds the stages of each loader, with the ops of its records and its collate.
void lowerLanes(RecordedFlow& recorded, const Mishap& mishap);

/// The value of the dataflow for a leaf. One that no step has made is added.
const FlowValue& valueFor(RecordedFlow& recorded, const live::Leaf& leaf);
/// Gives a value its samples and its range, and notes its sighting.
void noteSighting(RecordedFlow& recorded, FlowValue& value, Sighting sighting);
/// The type of a leaf. Its axes and its dtype have the origins that they have in `data`, if any, and else `step`.
TensorType typeAfter(const live::Leaf& leaf, const TensorType* data, const StepPtr& step,
                     const std::vector<Index>& permutation = {});

/// The call that made an object. Its operands are the arguments, and then the other attributes, written nowhere.
StepPtr constructionFor(RecordedFlow& recorded, const live::RecordedObject& object);
/// A recorded step as the checks know calls. An object that is called is its first operand.
std::shared_ptr<Step> stepFor(RecordedFlow& recorded, const live::RecordedStep& step, int stage);
/// The nearest step that the person wrote, be it this one; null if there is none.
const live::RecordedStep* writtenAround(const live::Recording& recording, const live::RecordedStep& step);

/// One result of a step, and the operands that it is computed from.
struct LoweredCall {
    const live::RecordedStep& recorded;
    StepPtr step;
    const live::Leaf& result;
    FlowValues operands;

    /// An argument, or else an attribute of the object; null if there is neither, or it is None.
    const Operand* setting(std::string_view names) const;
};

/// What a spelling comes to once its arguments and its operands are known.
struct Refinement {
    Semantics semantics;
    std::map<Attr, Tensor> attributes;
};
Refinement refined(const RecordedFlow& recorded, const LoweredCall& call);

} // namespace shapescope::checks
