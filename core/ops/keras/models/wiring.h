#pragma once

#include "core/ops/keras/models/model.h"

namespace shapescope::keras {

/// For the number of each layer that has been called, the numbers of those that it reads. It has no cycles: a further
/// call of a layer that would close one counts as a function of tensors.
using Wiring = std::map<int, std::vector<int>>;

/// Among the parts of `whole`. Empty for a Sequential, in which each reads the one before.
Wiring wiringOf(const Session& session, const Layer& whole, const Values& parts);

} // namespace shapescope::keras
