#pragma once

#include "core/trace/python/budget.h"
#include "core/trace/python/calls.h"
#include "core/trace/python/faults.h"
#include "core/trace/python/modules.h"
#include "core/trace/python/operations/operations.h"
#include "core/trace/python/plugins.h"
#include "core/trace/python/scopes.h"
#include "core/trace/python/unfollowed/taint.h"
#include "core/trace/tracer.h"

namespace shapescope::python {

/// The parts of one running Python. They know no framework: that comes in through `plugins`.
struct Runtime {
    Runtime(Interpreter& owner, Tracer& sink) : interpreter(owner), tracer(sink) {}

    Library& library() const { return *plugins.library; }
    Tensors& tensors() const { return *plugins.tensors; }
    ControlFlow& controlFlow() const { return *plugins.controlFlow; }
    Answers& answers() const { return *plugins.answers; }

    Interpreter& interpreter;
    Tracer& tracer;
    /// Set before any code runs.
    Plugins plugins;

    Faults faults{*this};
    Budget budget{faults, tracer.environment().cancel};
    Scopes scopes{*this};
    Modules modules{*this};
    Operations operations{*this};
    Calls calls{*this};
    Taint taint{*this};
};

} // namespace shapescope::python
