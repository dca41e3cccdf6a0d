#include "core/ops/ops.h"
#include "core/ops/python/support.h"

namespace shapescope {

void registerPythonOps(Registry& registry) {
    using namespace python;
    for (const auto group : {defineBuiltins, defineIteration, defineContainers, defineTextMethods, defineNumbers,
                             defineModules, definePaths, defineFiles, defineDataHelpers, defineFlags, definePatterns,
                             defineTools, defineTypes, defineShapes})
        group(Definer(registry));
}

} // namespace shapescope
