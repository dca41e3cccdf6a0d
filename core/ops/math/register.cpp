#include "core/ops/ops.h"

namespace shapescope {

void registerMathOps(Registry& /*registry*/) {}

} // namespace shapescope
