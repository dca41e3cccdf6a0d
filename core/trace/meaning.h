#pragma once

#include "core/types/step.h"

namespace shapescope {

/// What the result of a step stands for, going by its operands.
std::shared_ptr<const Meaning> meaningOf(const TensorType& result, const Step& step);

} // namespace shapescope
