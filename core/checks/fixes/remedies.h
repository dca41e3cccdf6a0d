#pragma once

#include "core/checks/diagnostic.h"
#include "core/checks/fixes/loss_edits.h"

// What to change when labels and predictions do not fit. Errors and warnings share this.

namespace shapescope::checks {

class Remedies {
public:
    Remedies(const Dataflow& flow, const LossCall& call)
        : flow(flow), call(call), labels(*call.labels->type), predictions(*call.predictions->type) {}

    const Dataflow& flow;
    const LossCall& call;
    const TensorType& labels;
    const TensorType& predictions;
    /// The first that was named.
    std::optional<Cause> cause;
    /// The likeliest first. They outlive the dataflow.
    std::vector<Proposal> proposals;

    /// "Dense on line 6 {deed}". Of a call of a layer, its constructor is blamed. Null is passed over.
    void blame(const StepPtr& step, std::string deed);
    void blameLoss(std::string deed);
    void offer(std::string title, Edit edit, std::string cost = {});
    void offerForLabels(std::string title, const std::string& pattern, const std::string& arrayPattern = {});
};

/// For shapes that clash or broadcast.
void remedyShapes(Remedies& remedies);
/// For whatever the fault blames: those shapes, the weights, or labels that are text.
void remedyFault(Remedies& remedies, const Fault& fault);

// The parts of remedyShapes. Each is false if the matter is another.
bool remedyAxes(Remedies& remedies);
bool remedyClasses(Remedies& remedies);

} // namespace shapescope::checks
