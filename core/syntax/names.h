#pragma once

#include "core/syntax/tree.h"

#include <string>
#include <vector>

namespace shapescope::syntax {

/// Each once, in order of first appearance.
using Names = std::vector<std::string>;

/// How a piece of code uses the variables of the scope that it stands in.
struct NameUse {
    Names read;     ///< With those that its nested functions take from outside themselves.
    Names bound;    ///< Assigned, deleted, imported or defined.
    Names declared; ///< By `global` or `nonlocal`.
};

NameUse nameUse(const Expression& expression);
NameUse nameUse(const Statement& statement);
NameUse nameUse(const Block& block);
/// For what stands on the left of `=`, or after `for`.
NameUse targetUse(const Expression& target);

/// The variables that the code takes from outside itself, builtins among them.
Names freeNames(const Expression& expression);
Names freeNames(const Function& function);
/// The parameters, and what the body binds without declaring it global or nonlocal.
Names localNames(const Function& function);
/// For each item that the last statement returns: the one local variable that it reads, or else an empty name.
std::vector<std::string> resultNames(const Function& function);

bool contains(const Names& names, std::string_view name);

} // namespace shapescope::syntax
