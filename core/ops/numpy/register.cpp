#include "core/ops/numpy/numpy_ops.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerNumPyOps(Registry& registry) {
    using namespace numpy;
    for (const auto group : {defineArithmetic, defineReductions, defineArrays, defineCreation, defineIndexing,
                             defineAssigning, defineViews, defineRearranging, defineEditing, defineTables, defineFiles})
        group(Definer(registry));
}

} // namespace shapescope
