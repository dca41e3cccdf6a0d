#include "core/ops/ops.h"

namespace shapescope {

void registerControlOps(Registry& /*registry*/) {}

} // namespace shapescope
