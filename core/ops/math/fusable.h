#pragma once

#include "core/graph/fusion.h"
#include "core/trace/call.h"

namespace shapescope {

/// As Call::emit, for a kernel that does just what `op` does to its broadcast inputs. On floats and bools it is fused
/// with its neighbours.
Symbol emitFusable(Call& call, std::optional<simd::Op> op, const std::vector<Symbol>& inputs, const TensorType& type,
                   Kernel kernel, const EmitOptions& options = {});

} // namespace shapescope
