#pragma once

#include "core/syntax/parse.h"
#include "core/tensor/dtype.h"

#include <deque>
#include <optional>

namespace shapescope::python {

/// The dtype of a list or vector that cannot be evaluated, where the code that makes it shows what its items are, as
/// `[str(path) for path in unknown]` does. It goes by the text alone, and follows each variable's latest assignment.
std::optional<DType> assumedItems(const Span& expression, const std::deque<syntax::Module>& modules);

} // namespace shapescope::python
