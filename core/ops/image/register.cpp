#include "core/ops/ops.h"

namespace shapescope {

void registerImageOps(Registry& /*registry*/) {}

} // namespace shapescope
