#include "core/ops/ops.h"
#include "core/ops/strings/strings.h"

namespace shapescope {

void registerStringOps(Registry& registry) {
    const Definer define(registry);
    strings::defineEdits(define);
    strings::defineConversions(define);
    strings::defineJoining(define);
    strings::defineNGrams(define);
    strings::defineFormatting(define);
    strings::defineSplitting(define);
    strings::defineUnicode(define);
    strings::defineLookup(define);
}

} // namespace shapescope
