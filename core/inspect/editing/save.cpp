#include "core/inspect/save.h"

#include "core/base/files.h"
#include "core/checks/checks.h"
#include "core/inspect/editing/script_files.h"
#include "core/inspect/export.h"
#include "core/inspect/writers/output_guard.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/python_code.h"
#include "core/pipeline/scripts/lift.h"
#include "core/pipeline/to_code/python_sources.h"

#include <filesystem>

namespace shapescope {
namespace {

void requireNoInput(const std::string& file, const Subject& subject, const PlanOptions& options) {
    const OutputGuard guard(file);
    guard.requireApartFromFileOf(subject);
    if (guard.replacesSomething())
        guard.requireApartFromInputsOf(Plan(subject, options));
}

/// The subject was read from this file, and is written in the form that it had there.
bool isOwnFile(const std::string& file, const Subject& subject) {
    const std::string own = std::visit([](const auto& what) { return what.file; }, subject);
    const auto* script = std::get_if<Script>(&subject);
    const std::string_view ending = !script ? ".toml" : script->notebook ? ".ipynb" : ".py";
    return extensionOf(own) == ending && extensionOf(file) == ending && OutputGuard(file).isReplacing(own);
}

void saveStages(const Subject& subject, const std::string& file, const PlanOptions& options, const CodeOptions& code) {
    if (extensionOf(file) == ".ipynb")
        throw cannotWrite(file, "only a notebook can be saved as one").helping("End the name in .toml or .py");
    if (std::holds_alternative<Script>(subject)) {
        const Plan plan(subject, options);
        // Which files a mapped function reads shows only when it runs.
        checks::diagnose(plan, options.cancel);
        requireCertain(plan);
    }
    const Pipeline pipeline = toPipeline(subject, options);
    if (extensionOf(file) == ".toml")
        return savePipeline(pipeline, file);
    const std::string text = pythonCode(pipeline, code);
    std::map<std::string, const Stage*> samples;
    for (const Stage& stage : pipeline.stages)
        if (stage.op == "sample" && stage.enabled)
            samples[std::filesystem::path(file).replace_filename(sampleFileName(pipeline, stage))] = &stage;
    for (const auto& sample : samples)
        requireNoInput(sample.first, subject, options);
    for (const auto& [images, stage] : samples)
        if (const auto reason = whyUnwritten(runInto(images, outline(withStageAlone(pipeline, *stage)), {})))
            throw cannotWrite(images, *reason);
    writeFile(file, text);
}

} // namespace

void saveConverted(const Subject& subject, const std::string& file, const PlanOptions& options,
                   const CodeOptions& code) {
    requireNoInput(file, subject, options);
    saveStages(subject, file, options, code);
}

void saveEdited(const Subject& subject, const std::string& file, const PlanOptions& options) {
    if (!isOwnFile(file, subject))
        requireNoInput(file, subject, options);
    if (const auto* script = std::get_if<Script>(&subject); script && extensionOf(file) != ".toml")
        writeScriptFiles(filesOf(*script, file));
    else
        saveStages(subject, file, options, {});
}

} // namespace shapescope
