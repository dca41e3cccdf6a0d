#pragma once

#include "core/pipeline/plan.h"

#include <set>

// The names that PlanOptions::overrides can give a value to.

namespace shapescope {

/// Going by the text: parameters, answers, and the variables that the top level assigns or leaves to its caller.
std::set<std::string> variablesOf(const Subject& subject);
/// Flags, expressions that cannot be evaluated, and the parameters of functions that the script leaves uncalled.
std::set<std::string> namesFoundByTracing(const Subject& subject, PlanOptions options);

} // namespace shapescope
