#pragma once

#include "core/base/inference.h"
#include "core/base/pipeline.h"

namespace shapescope {

/// The pipeline that reads a data file or folder, with its parsing filled in. Throws Error, naming the cause.
Pipeline proposePipeline(const std::string& path, Inference extent = Inference::Whole);

} // namespace shapescope
