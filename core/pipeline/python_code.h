#pragma once

#include "core/base/pipeline.h"

namespace shapescope {

/// A script that needs only TensorFlow and NumPy, and leaves the pipeline's output in `ds`. A broken pipeline gives
/// code that is broken in the same way. Throws Error only where the service would change the result.
std::string pythonCode(const Pipeline& pipeline, const CodeOptions& options = {});

} // namespace shapescope
