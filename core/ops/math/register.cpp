#include "core/ops/math/math_ops.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerMathOps(Registry& registry) {
    using namespace math;
    const Definer define(registry);
    defineBinary(define);
    defineUnary(registry);
    defineReductions(registry);
    defineSegments(define);
    defineScans(define);
    defineSorting(define);
    defineStatistics(define);
    defineActivations(define);
    defineProducts(define);
    defineMatrices(define);
    defineSignals(define);
    defineAudio(define);
    defineConvolutions(define);
}

} // namespace shapescope
