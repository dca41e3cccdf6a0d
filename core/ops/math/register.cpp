#include "core/ops/math/math_ops.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerMathOps(Registry& registry) {
    using namespace math;
    const Definer define(registry);
    defineBinary(define);
    defineUnary(registry);
}

} // namespace shapescope
