#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/python_file.h"
#include "core/inspect/inspect.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/propose.h"
#include "core/pipeline/scripts/lift.h"
#include "core/pipeline/scripts/notebook.h"
#include "core/syntax/lexer.h"

#include <filesystem>

namespace shapescope {
namespace {

constexpr std::uintmax_t longestScript = 4 << 20;
/// Most of a notebook is its outputs.
constexpr std::uintmax_t longestNotebook = 256 << 20;

std::string textOf(const std::string& path, std::uintmax_t limit) {
    std::error_code unreadable;
    if (std::filesystem::file_size(path, unreadable) > limit && !unreadable)
        throw Error(code::LimitExceeded, "{} is larger than the limit of {} MiB", path, limit >> 20);
    return readFile(path);
}

} // namespace

Subject openSubject(const std::string& path, Inference extent) {
    const std::string extension = extensionOf(path);
    if (extension == ".toml")
        return parsePipeline(textOf(path, longestScript), path);
    if (extension == ".py")
        return Script{path, decodedPython(textOf(path, longestScript))};
    if (extension == ".ipynb") {
        const auto notebook = std::make_shared<const std::string>(textOf(path, longestNotebook));
        return Script{.file = path, .text = notebookCode(*notebook), .notebook = notebook};
    }
    return proposePipeline(path, extent);
}

Pipeline toPipeline(const Subject& subject, const PlanOptions& options) {
    if (std::holds_alternative<Script>(subject))
        return liftScript(Plan(subject, options));
    Pipeline pipeline = std::get<Pipeline>(subject);
    for (const Setting& setting : options.overrides) {
        const bool isAnswer = pipeline.answers.find(setting.name) || !syntax::isIdentifier(setting.name);
        (isAnswer ? pipeline.answers : pipeline.parameters).set(setting.name, setting.code);
    }
    return pipeline;
}

} // namespace shapescope
