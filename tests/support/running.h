#pragma once

#include "core/engine/run.h"
#include "core/pipeline/plan.h"

namespace shapescope::testing {

/// The code may use `tf`, and `D` for tf.data.Dataset.
Plan planOf(const std::string& code);

/// What came of running a plan's output.
struct Result {
    /// Each element's shapes and values, or its failure's code.
    std::vector<std::string> texts;
    std::vector<FaultPtr> failures;
    Observations observations;
    bool ended = false;
    bool wasCutShort = false;
};

Result ran(const Plan& plan, RunSettings settings = {}, std::optional<Index> limit = {});

} // namespace shapescope::testing
