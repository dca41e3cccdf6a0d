#include "core/stages/stages.h"

namespace shapescope {

void registerTransformations(Registry& /*registry*/) {}

} // namespace shapescope
