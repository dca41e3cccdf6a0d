#include "core/ops/ops.h"

namespace shapescope {

void registerRecordOps(Registry& /*registry*/) {}

} // namespace shapescope
