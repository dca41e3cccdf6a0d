#include "core/ops/composite/composite_ops.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerCompositeOps(Registry& registry) {
    using namespace composite;
    for (const auto group : {defineRaggedMaking, defineRaggedParts, defineSparse, defineSparseReshaping,
                             defineSparseArithmetic, defineSets})
        group(Definer(registry));
    for (const auto group :
         {defineRaggedPicking, defineRaggedGathering, defineRaggedJoining, defineRaggedOverloads, defineSparseEditing})
        group(registry);
}

} // namespace shapescope
