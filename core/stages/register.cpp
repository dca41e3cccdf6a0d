#include "core/stages/stages.h"
#include "core/stages/support.h"

namespace shapescope {

void registerTransformations(Registry& registry) {
    registerMemorySources(registry);
    registerMapping(registry);
    registerSelecting(registry);
    registerBatching(registry);
    registerPadding(registry);
    registerGrouping(registry);
    registerWindows(registry);
    registerUnbatching(registry);
    registerNesting(registry);
    registerOrdering(registry);
    registerCombining(registry);
    registerSampling(registry);
    registerPassing(registry);
    registerApply(registry);
    registerDatasetMethods(registry);
}

} // namespace shapescope
