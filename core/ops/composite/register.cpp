#include "core/ops/ops.h"

namespace shapescope {

void registerCompositeOps(Registry& /*registry*/) {}

} // namespace shapescope
