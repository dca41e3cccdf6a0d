#pragma once

#include "core/trace/call.h"

// The rules by which labels meet predictions. The labels are a call's first parameter, and the predictions its second.

namespace shapescope::version1 {

/// The shape of a loss for each item. TensorFlow compares static shapes only, and then broadcasts.
StaticShape pairedItems(Call& call, const Symbol& labels, const Symbol& predictions);
/// The shape of a loss for each row of one-hot labels.
StaticShape pairedRows(Call& call, const Symbol& labels, const Symbol& logits);
/// The same for class numbers.
StaticShape pairedClasses(Call& call, const Symbol& labels, const Symbol& logits);

} // namespace shapescope::version1
