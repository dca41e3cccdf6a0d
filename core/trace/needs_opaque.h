#pragma once

#include "core/base/error.h"
#include "core/trace/value.h"

namespace shapescope {

/// Thrown by an op that cannot go on without a value that Shapescope could not follow. The op's result is that Opaque.
struct NeedsOpaque : Error {
    explicit NeedsOpaque(Value opaque) : Error(code::Unsupported, opaque.opaque().reason), value(std::move(opaque)) {}

    Value value;
};

} // namespace shapescope
