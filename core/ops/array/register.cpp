#include "core/ops/array/support.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerArrayOps(Registry& registry) {
    using namespace array;
    for (const auto group : {defineConversions, defineFilling, defineSequences, defineMeasuring, defineReshaping,
                             defineReordering, defineJoining, defineSlicing, defineGathering, defineScattering,
                             defineChoosing, defineGrowing, definePermuting})
        group(Definer(registry));
}

} // namespace shapescope
