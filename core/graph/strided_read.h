#pragma once

#include "core/graph/frame.h"
#include "core/tensor/strided_layout.h"

namespace shapescope {

/// The kernel that gives a view of its input, for a node whose layout is known while tracing.
struct StridedRead {
    StridedLayout layout;

    void operator()(Frame& in) const { in.set(0, layout.read(in[0])); }
};

} // namespace shapescope
