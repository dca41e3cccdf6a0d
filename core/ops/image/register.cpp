#include "core/ops/image/images.h"
#include "core/ops/image/patches.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerImageOps(Registry& registry) {
    using namespace image;
    const Definer define(registry);
    defineCodecs(define);
    defineResizing(define);
    defineWindows(define);
    defineRandomCrops(define);
    defineTurning(define);
    defineLevels(define);
    defineColours(define);
    definePatches(define);
}

} // namespace shapescope
