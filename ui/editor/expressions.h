#pragma once

#include "core/pipeline/plan.h"

// What an expression in the person's code stands for.

namespace shapescope::ui {

/// The innermost expression around a byte of some text, the first time that it was traced; null if none was.
const std::pair<Span, Value>* expressionAt(const Plan& plan, const SourcePlace& place, std::uint32_t offset);
/// Its value for the element of that number among those that enter its stage; nothing if that cannot be computed.
/// It traces the subject again, since compiling for an expression changes a plan.
std::optional<Tensor> evaluateAt(const Plan& plan, const SourcePlace& place, std::uint32_t offset, Index element,
                                 const Cancel& cancel);
/// The same argument, binding or script, wherever it stands in a file.
bool isSameText(const SourcePlace& a, const SourcePlace& b);

} // namespace shapescope::ui
