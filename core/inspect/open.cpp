#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/inspect.h"
#include "core/pipeline/lift.h"
#include "core/pipeline/notebook.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/propose.h"

#include <filesystem>

namespace shapescope {

Subject openSubject(const std::string& path) {
    const std::string extension = lowered(std::filesystem::path(path).extension().string());
    if (extension == ".toml")
        return parsePipeline(readFile(path), path);
    if (extension == ".py")
        return Script{path, readFile(path)};
    if (extension == ".ipynb")
        return Script{path, notebookCode(readFile(path))};
    return proposePipeline(path);
}

Pipeline toPipeline(const Subject& subject, const PlanOptions& options) {
    if (const auto* pipeline = std::get_if<Pipeline>(&subject))
        return *pipeline;
    return liftScript(Plan(subject, options));
}

} // namespace shapescope
