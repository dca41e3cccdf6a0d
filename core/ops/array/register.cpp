#include "core/ops/ops.h"

namespace shapescope {

void registerArrayOps(Registry& /*registry*/) {}

} // namespace shapescope
