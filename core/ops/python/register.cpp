#include "core/ops/ops.h"

namespace shapescope {

void registerPythonOps(Registry& /*registry*/) {}

} // namespace shapescope
