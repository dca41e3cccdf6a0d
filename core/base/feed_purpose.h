#pragma once

namespace shapescope {

/// What a model does with a dataset.
enum class FeedPurpose { Training, Validation, Evaluation, Prediction };

} // namespace shapescope
