#pragma once

#include "core/base/feed_purpose.h"
#include "core/trace/definer.h"

namespace shapescope::keras {

/// The data of one call of `fit` or its like, or the validation data of one. What was not passed is None.
struct FeedArguments {
    FeedPurpose purpose = FeedPurpose::Training;
    Argument x{Value()};
    Argument y{Value()};
    Argument sampleWeight{Value()};
    Argument batchSize{Value()};
    /// With it, arrays give their first part for Training and the rest for Validation.
    Argument validationSplit{Value()};
    Argument shuffle{Value()};
    /// The data is one batch, as for `train_on_batch`.
    bool isOneBatch = false;
};

/// The dataset of the batches that Keras makes of the data. Data that is no dataset becomes a stage. An Opaque if the
/// batches are not known.
Value batchesOf(Call& call, const FeedArguments& data);
/// Why the batches lack the labels or weights that the script gives; nothing if they lack none.
std::optional<Value> unknownLabelsOf(const Call& call, const Value& batches);

void defineFeeding(const Definer& define);

} // namespace shapescope::keras
