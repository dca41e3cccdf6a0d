#include "core/pipeline/propose.h"

#include "core/pipeline/from_data/proposals.h"

namespace shapescope {

Pipeline proposePipeline(const std::string& path, Inference extent) {
    // Links are not followed: the name that was opened tells what the file is, and what lies beside it.
    std::filesystem::path full = std::filesystem::absolute(path.empty() ? "." : path).lexically_normal();
    if (!full.has_filename())
        full = full.parent_path();
    std::error_code ignored;
    Pipeline pipeline = std::filesystem::is_directory(full, ignored) ? proposals::forFolder(full, extent)
                                                                     : proposals::forFile(full, extent);
    pipeline.origin = full;
    for (Stage& stage : pipeline.stages)
        for (Remark& remark : stage.remarks)
            remark.arguments = stage.arguments;
    return pipeline;
}

} // namespace shapescope
