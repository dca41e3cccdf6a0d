#include "core/stages/stages.h"

namespace shapescope {

void registerSources(Registry& /*registry*/) {}

} // namespace shapescope
