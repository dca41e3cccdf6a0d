#pragma once

#include "core/syntax/tree.h"

#include <functional>

// Following values by the names that hold them, for code whose values are not known.

namespace shapescope::syntax {

using ExpressionTest = std::function<bool(const Expression&)>;

/// The first call or operator that takes what is made of an expression of the first sort beside what is made of
/// one of the second; nowhere if there is none. Sizes of a value, and printing it, do not count.
Span meetingOf(const Block& block, const ExpressionTest& isFirst, const ExpressionTest& isSecond);

} // namespace shapescope::syntax
