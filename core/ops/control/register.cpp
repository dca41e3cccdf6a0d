#include "core/ops/control/control_ops.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerControlOps(Registry& registry) {
    using namespace control;
    for (const auto group : {defineBranches, defineLoops, defineRowLoops, defineTensorArrays, defineAssertions,
                             defineFunctions, defineVariables})
        group(Definer(registry));
}

} // namespace shapescope
