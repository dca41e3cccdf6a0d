#include "core/ops/ops.h"

namespace shapescope {

void registerNumPyOps(Registry& /*registry*/) {}

} // namespace shapescope
