#include "core/inspect/save_code.h"

#include "core/base/files.h"
#include "core/inspect/export.h"
#include "core/pipeline/to_code/python_sources.h"

#include <filesystem>

namespace shapescope {

void saveCode(const Pipeline& pipeline, const std::string& file, const CodeOptions& options) {
    const std::string code = pythonCode(pipeline, options);
    for (const Stage& stage : pipeline.stages) {
        if (stage.op != "sample" || !stage.enabled)
            continue;
        const std::string images = std::filesystem::path(file).replace_filename(sampleFileName(pipeline, stage));
        if (const auto reason = whyUnwritten(runInto(images, outline(withStageAlone(pipeline, stage)), {})))
            throw cannotWrite(images, *reason);
    }
    writeFile(file, code);
}

} // namespace shapescope
