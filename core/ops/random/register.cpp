#include "core/ops/ops.h"

namespace shapescope {

void registerRandomOps(Registry& /*registry*/) {}

} // namespace shapescope
