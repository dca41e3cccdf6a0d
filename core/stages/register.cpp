#include "core/stages/stages.h"
#include "core/stages/support.h"

namespace shapescope {

void registerTransformations(Registry& registry) {
    registerMemorySources(registry);
    registerMapping(registry);
    registerSelecting(registry);
    registerBatching(registry);
    registerUnbatching(registry);
    registerOrdering(registry);
    registerPassing(registry);
}

} // namespace shapescope
