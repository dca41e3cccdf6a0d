#include "core/ops/keras/feeding/feeding.h"

namespace shapescope::keras {

Value batchesOf(Call& call, const FeedArguments& data) {
    if (!data.x.value.isDataset())
        return data.x.value.findOpaque() ? *data.x.value.findOpaque()
                                         : Opaque{call.site().span, "Data that is no dataset is not followed"};
    if (!data.y.value.isNone() && !data.y.value.findOpaque())
        throw Error(code::ModelSetup, "A dataset brings its own labels, so {} takes no y with it", call.title())
            .helping("Let each element be a pair of features and labels")
            .blaming(valueOf("y"));
    return data.x.value;
}

} // namespace shapescope::keras
