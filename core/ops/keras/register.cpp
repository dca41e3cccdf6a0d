#include "core/ops/ops.h"

namespace shapescope {

void registerKerasOps(Registry& /*registry*/) {}

} // namespace shapescope
