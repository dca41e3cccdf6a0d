#pragma once

#include "core/trace/tracer.h"

// How a stage is laid out in the text of a script.

namespace shapescope::checks {

Span spanIn(const Span& like, std::size_t begin, std::size_t end);
/// The whole lines that the span touches, with the last line break.
Span linesOf(const Span& span);
/// Nothing but a comment follows on its line.
bool endsLine(const Span& span);
/// `.batch(4)` of `ds.batch(4)`; nowhere for a stage that is not written as a method.
Span linkOf(const TracedStage& stage);
/// `ds` of a statement `ds = <the stage>` that has its lines to itself; empty for any other.
std::string_view targetOf(const TracedStage& stage);
/// The statement is `ds = ds.op(...)`.
bool isOwnStatement(const TracedStage& stage);
/// The comment that ends the stage's last line, if that line is the stage's own; else nowhere.
Span commentBeside(const TracedStage& stage);
/// Where the span starts, or else the comments that stand just above its line.
std::size_t startWithComments(const Span& span);

} // namespace shapescope::checks
