#pragma once

#include "core/syntax/tree.h"

#include <functional>

namespace shapescope::syntax {

using ExpressionVisitor = std::function<void(const Expression&)>;
using StatementVisitor = std::function<void(const Statement&)>;

/// Visits the direct children, in the order in which Python evaluates them.
void forEachChild(const Expression& expression, const ExpressionVisitor& visit);
void forEachChild(const Statement& statement, const ExpressionVisitor& visitExpression,
                  const StatementVisitor& visitStatement);

/// Visits the node and everything under it, parents first, and enters nested functions.
void forEachExpression(const Expression& expression, const ExpressionVisitor& visit);
void forEachExpression(const Statement& statement, const ExpressionVisitor& visit);
void forEachStatement(const Block& block, const StatementVisitor& visit);

/// "tf.image.resize" for a chain of attributes on a name; otherwise empty.
std::string dottedName(const Expression& expression);

} // namespace shapescope::syntax
