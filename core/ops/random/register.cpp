#include "core/ops/ops.h"
#include "core/ops/random/distributions.h"

namespace shapescope {

void registerRandomOps(Registry& registry) {
    const Definer define(registry);
    defineDistributions(define);
    defineNumPyRandom(define);
}

} // namespace shapescope
