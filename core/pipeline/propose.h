#pragma once

#include "core/base/inference.h"
#include "core/base/pipeline.h"

namespace shapescope {

/// The pipeline that reads a data file or folder, with its parsing filled in. Throws Error, naming the cause.
Pipeline proposePipeline(const std::string& path, Inference extent = Inference::Whole);

struct DataSplit {
    /// That of its folder or file.
    std::string name;
    /// Empty if it cannot be opened, and then `refusal` says why.
    std::optional<Pipeline> pipeline;
    std::string refusal;
};
/// For a pipeline that was proposed for data with several splits: its own, and then each other, with the same edits.
/// Empty for any other pipeline.
std::vector<DataSplit> splitsBeside(const Pipeline& opened);

} // namespace shapescope
