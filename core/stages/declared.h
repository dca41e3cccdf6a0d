#pragma once

#include "core/trace/call.h"
#include "core/types/element_type.h"

// Arguments that say something about each component of an element.

namespace shapescope {

/// One value for each leaf of `structure`, from an argument that is nested like it. None stands for all below it.
Values leavesUpTo(const Call& call, const ParameterRef& parameter, const Structure& structure);
/// The type that a nest of specs or dtypes states, with the shapes of `output_shapes` if that is given.
ElementType declaredElement(const Call& call, const char* parameter);

} // namespace shapescope
