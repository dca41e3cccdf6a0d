#include "core/pipeline/propose.h"

#include "core/base/text.h"
#include "core/formats/cifar.h"

#include <filesystem>

namespace shapescope {

Pipeline proposePipeline(const std::string& path) {
    const std::filesystem::path full = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    const CifarSet set = findCifar(path);
    Stage source{.op = "cifar", .arguments = {{"path", pythonQuoted(full.filename().string())}}};
    if (!set.split.empty())
        source.arguments.set("split", pythonQuoted(set.split));
    return {.base = full.parent_path(), .stages = {source}};
}

} // namespace shapescope
