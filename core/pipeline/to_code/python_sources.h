#pragma once

#include "core/base/pipeline.h"

#include <string>
#include <vector>

namespace shapescope {

/// Python for a source that only Shapescope has.
struct SourceCode {
    /// Modules of Python's own library.
    std::vector<std::string> imports;
    /// The definition of the function to call. Without one, the first argument is the dataset.
    std::string helper;
    std::vector<std::string> arguments;
};

SourceCode ownSourceCode(const Pipeline& pipeline, const Stage& stage);
/// With its definitions and parameters, and no stage but this source.
Pipeline withStageAlone(Pipeline pipeline, Stage stage);
/// The file beside a script that holds the images of this `sample` stage.
std::string sampleFileName(const Pipeline& pipeline, const Stage& stage);

} // namespace shapescope
