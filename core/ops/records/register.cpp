#include "core/ops/ops.h"
#include "core/ops/records/records.h"

namespace shapescope {

void registerRecordOps(Registry& registry) {
    const Definer define(registry);
    records::defineCsv(define);
    records::defineBytes(define);
    records::defineFeatureSpecs(define);
    records::defineExampleParsers(define);
    records::defineExampleMessages(define);
}

} // namespace shapescope
