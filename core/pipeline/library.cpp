#include "core/pipeline/library.h"

#include "core/ops/ops.h"
#include "core/stages/stages.h"

namespace shapescope {

const Registry& library() {
    static const Registry registry = [] {
        Registry all;
        registerPythonOps(all);
        registerControlOps(all);
        registerArrayOps(all);
        registerMathOps(all);
        registerRandomOps(all);
        registerImageOps(all);
        registerStringOps(all);
        registerRecordOps(all);
        registerNumPyOps(all);
        registerKerasOps(all);
        registerVersion1Ops(all);
        registerTransformations(all);
        registerSources(all);
        // Last, since they overload the ops above.
        registerCompositeOps(all);
        return all;
    }();
    return registry;
}

} // namespace shapescope
