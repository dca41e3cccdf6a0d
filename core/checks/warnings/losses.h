#pragma once

#include "core/checks/fixes/remedies.h"
#include "core/checks/warnings/warnings.h"

// The parts of checkLosses.

namespace shapescope::checks {

struct AppliedLoss {
    const FlowValue* op = nullptr;
    LossCall call;
};

/// With the cause and the fixes of the remedies.
Warning report(Warnings& warnings, Code code, const FlowValue& op, std::string message, const Remedies& remedies);

void checkOwnComparisons(const Facts& facts, Warnings& warnings);
void checkLabelValues(const Facts& facts, Warnings& warnings, const std::vector<AppliedLoss>& losses);
void checkProbabilities(const Facts& facts, Warnings& warnings, const std::vector<AppliedLoss>& losses);

} // namespace shapescope::checks
