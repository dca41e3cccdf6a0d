#include "core/ops/ops.h"
#include "core/ops/random/distributions.h"
#include "core/ops/random/seeded/stream.h"

namespace shapescope {

void registerRandomOps(Registry& registry) {
    const Definer define(registry);
    defineDistributions(define);
    for (const auto group :
         {seeded::defineNumPyStreams, seeded::defineNumPyDraws, seeded::definePythonRandom, seeded::defineSplits})
        group(define);
}

} // namespace shapescope
