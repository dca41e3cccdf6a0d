#pragma once

#include "core/syntax/tree.h"
#include "core/trace/value.h"

// Running statements. One whose fault is recovered from counts as skipped, and taints all that it may change.

namespace shapescope::python {

struct Runtime;

void execute(Runtime& runtime, const syntax::Statement& statement);
/// Until one of the statements leaves the block.
void execute(Runtime& runtime, const syntax::Block& block, std::size_t from = 0);

// In loops.cpp, exceptions.cpp and patterns.cpp.
void repeat(Runtime& runtime, const syntax::While& statement);
void repeat(Runtime& runtime, const syntax::For& statement);
void raise(Runtime& runtime, const syntax::Raise& statement);
void check(Runtime& runtime, const syntax::Assert& statement);
void attempt(Runtime& runtime, const syntax::Try& statement);
/// From that item of the statement on.
void enter(Runtime& runtime, const syntax::With& statement, std::size_t item = 0);
void match(Runtime& runtime, const syntax::Match& statement);

} // namespace shapescope::python
