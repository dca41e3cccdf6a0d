#include "core/inspect/detail/windows.h"

#include <algorithm>

namespace shapescope {

void markWindows(std::vector<StageReport>& stages) {
    const auto isNested = [](const DatasetSpec& type) {
        return std::ranges::any_of(type.element.components,
                                   [](const TensorSpec& one) { return one.dataset != nullptr; });
    };
    // For each stage: it is a `window` stage or lies below one, and its windows have not been taken apart again.
    std::vector<bool> isWindowed;
    for (StageReport& stage : stages) {
        const bool inherits = !stage.inputs.empty() && isWindowed[stage.inputs[0] - 1];
        const bool hasAxis = inherits && stage.type && stage.type->batchAxes > 0 && !isNested(*stage.type);
        isWindowed.push_back(stage.op == "window" || hasAxis || (inherits && stage.type && isNested(*stage.type)));
        if (!hasAxis)
            continue;
        DatasetSpec& type = *stage.type;
        --type.batchAxes;
        type.holdsWindows = true;
        if (type.label >= 0 && type.element.components[type.label].rank() > type.batchAxes + 1)
            type.label = -1;
    }
}

} // namespace shapescope
