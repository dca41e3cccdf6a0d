#include "core/ops/ops.h"

namespace shapescope {

void registerStringOps(Registry& /*registry*/) {}

} // namespace shapescope
