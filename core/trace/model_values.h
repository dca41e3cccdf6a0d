#pragma once

#include "core/trace/definitions.h"

// Which of a program's values a model has a part in.

namespace shapescope {

/// It is a layer, a loss or another part of a model.
bool isOfModel(const Semantics& semantics);
/// Some of the operands is among the definitions that are marked, by number.
bool readsAny(const std::vector<Operand>& operands, const std::vector<bool>& marked);
/// By number: those that `starts` picks, and all that are computed from them.
std::vector<bool> descendantsOf(const std::vector<Definition>& definitions,
                                const std::function<bool(int number, const Definition&)>& starts);

} // namespace shapescope
