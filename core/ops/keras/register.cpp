#include "core/ops/keras/feeding/feeding.h"
#include "core/ops/keras/layer.h"
#include "core/ops/ops.h"

namespace shapescope {

void registerKerasOps(Registry& registry) {
    using namespace keras;
    const Definer define(registry);
    defineBasicLayers(define);
    defineImageLayers(define);
    defineAugmentations(define);
    defineAudioLayers(define);
    defineCategoryLayers(define);
    defineLookupLayers(define);
    defineOps(define);
    defineUtilities(define);
    defineKerasDatasets(define);
    defineTimeseries(define);
    defineFeeding(define);
    defineSplitting(define);
    defineTfds(define);
    defineModels(define);
    defineModelLayers(define);
    defineBackbones(define);
    defineLosses(define);
}

} // namespace shapescope
