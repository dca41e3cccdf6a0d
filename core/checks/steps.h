#pragma once

#include "core/base/text.h"
#include "core/facts/axes.h"

// Reading the record that tracing leaves: calls, their operands, and what lies behind them.

namespace shapescope::checks {

/// For messages: the last part of the op's name, "reshape" or "RandomFlip".
std::string_view spellingOf(const Step& step);
/// The call that the user wrote matches. False for null.
bool calls(const StepPtr& step, const OpPattern& pattern);
/// The call that the user wrote.
StepPtr writtenStep(const StepPtr& step);
/// The call that the user wrote and that made this; null if there is none.
StepPtr madeBy(const OriginPtr& origin);
/// For messages: "tf.reshape", "`*`", "indexing".
std::string titleOf(const Step& step);

/// The operands that are tensors or arrays, those inside lists and dicts too.
std::vector<const Operand*> tensorOperands(const Step& step);
/// The first of them that is no constant, or else the first; null if there is none.
const Operand* dataOperand(const Step& step);
/// Null unless the user wrote that argument.
const Operand* passed(const Step& step, std::string_view parameter);
/// The value of an operand that is a single known number or bool.
std::optional<double> numberOf(const Operand* operand);
/// The values of an operand that is a known list of integers.
std::vector<Index> integersOf(const Operand* operand);
/// Where it is written. An item that is a variable has its list's span, and this finds its own.
Span spanOf(const Operand& operand);
/// The user's own text if it is short, or else the parameter's name.
std::string labelOf(const Operand& operand);

/// Of a tuple or a list that is written out; empty for anything else.
std::vector<std::string> itemTexts(const Operand& operand);

/// The calls that a value was computed from, across stages, nearest first.
std::vector<StepPtr> historyOf(const TensorType& type);
/// The nearest of them that matches; null if there is none.
StepPtr findInHistory(const TensorType& type, const OpPattern& pattern);
/// Both types are of one value, wherever it has been passed since.
bool isSameValue(const TensorType& first, const TensorType& second);
/// The operand as it was before any casts.
const Operand& uncast(const Operand& operand);

} // namespace shapescope::checks
