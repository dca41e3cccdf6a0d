#pragma once

#include "core/base/pipeline.h"

namespace shapescope {

struct Op;

/// A script that needs only TensorFlow and NumPy, and leaves the pipeline's output in `ds`. A broken pipeline gives
/// code that is broken in the same way. Throws Error only where the service would change the result.
std::string pythonCode(const Pipeline& pipeline, const CodeOptions& options = {});
/// The call of a stage that TensorFlow has, on variables with those names. For an empty one it starts with its dot.
std::string stageCallText(const Stage& stage, const Op& op, const std::vector<std::string>& inputs);

} // namespace shapescope
