#pragma once

#include "core/live/recorded_values.h"
#include "core/types/op_kind.h"

namespace shapescope::checks {

/// What a call of a library does.
struct Spelling {
    Semantics semantics;
    /// For arguments whose names Python does not know, separated by spaces. A receiver is the first.
    std::string_view parameters;
};

/// For the qualified name of a function, a method or a class, or for an operator. Other for what is not known.
Spelling spellingNamed(std::string_view op);

} // namespace shapescope::checks
