#pragma once

#include "core/trace/call.h"
#include "core/types/element_type.h"

// Types that hold the elements of several datasets, or the states of several turns.

namespace shapescope {

/// The most that is known of both. Throws if they differ in structure, kind or dtype, blaming the two parameters.
ElementType commonType(const ElementType& first, const ElementType& second, const ParameterRef& firstParameter,
                       const ParameterRef& secondParameter);

} // namespace shapescope
