#pragma once

#include "core/pipeline/python_code.h"

namespace shapescope {

/// Writes the pipeline's script, and beside it the images of the drawn sample, if it reads those. Throws Error.
void saveCode(const Pipeline& pipeline, const std::string& file, const CodeOptions& options = {});

} // namespace shapescope
