#pragma once

#include "core/trace/python/facts.h"
#include "core/trace/python/plugins.h"

// Conditions that are not known: both alternatives run, and what holds after either is kept.

namespace shapescope::python {

struct Runtime;

struct Alternative {
    Action run;
    /// What it runs.
    Statements statements;
};

/// For a condition that is not known because of `opaque`. `statement` holds both alternatives, and `condition` is
/// nowhere unless an answer for it would decide.
void tryBoth(Runtime& runtime, const syntax::Statement& statement, const Span& condition, const Value& opaque,
             const Alternative& first, const Alternative& second);
/// For a loop with any number of further turns. One of them finds the pipelines in the body.
void tryTurn(Runtime& runtime, const syntax::Statement& loop, const syntax::Block& body, const syntax::Block& otherwise,
             const Value& opaque);
Value evaluateBoth(Runtime& runtime, const syntax::Conditional& choice, const Value& opaque);
/// What is known of a value that is one of two. Tensors of one type keep it.
Value either(Runtime& runtime, const Value& first, const Value& second, const Value& cause);

} // namespace shapescope::python
