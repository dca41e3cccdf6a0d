#include "core/ops/composite/composite_ops.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerCompositeOps(Registry& registry) {
    using namespace composite;
    for (const auto group : {defineRaggedMaking, defineRaggedParts, defineSparse, defineSparseReshaping, defineSets})
        group(Definer(registry));
    defineRaggedPicking(registry);
    defineRaggedJoining(registry);
}

} // namespace shapescope
