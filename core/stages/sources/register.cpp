#include "core/stages/sources/sources.h"
#include "core/stages/stages.h"

namespace shapescope {

void registerSources(Registry& registry) {
    sources::registerSample(registry);
    sources::registerCifar(registry);
    sources::registerGiven(registry);
}

} // namespace shapescope
