#include "core/inspect/stand_in.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"

#include <algorithm>
#include <atomic>
#include <filesystem>

namespace shapescope {
namespace {

bool takesPath(const TracedStage& stage) {
    return stage.op && std::ranges::count(stage.op->stage->fields, Field::Kind::Path, &Field::kind) > 0;
}

/// While tracing, or for the first element of the furthest stage that can run.
bool opensFile(const Report& report, const std::string& path, const Cancel& cancel) {
    const auto isIt = [&](const std::string& opened) {
        std::error_code missing;
        return std::filesystem::equivalent(opened, path, missing);
    };
    const Plan& plan = planOf(report);
    std::atomic<bool> isOpened = std::ranges::any_of(plan.pathsRead(), isIt);
    RunOptions options = sampleOptions(report.output, cancel);
    while (options.stage > 0 && !report.canRun(options.stage))
        options.stage = report.inputOf(options.stage);
    options.limit = 1;
    options.settings.reading = [&](const std::string& opened) {
        if (isIt(opened))
            isOpened = true;
    };
    if (!isOpened && options.stage > 0)
        gatherEvidence(plan, options);
    return isOpened;
}

} // namespace

std::string answerFromFile(const OpenFile& file, const Question& question, const std::string& path,
                           const Cancel& cancel) {
    std::string name = pythonQuoted(path);
    const bool wantsPath = question.stage > 0 && takesPath(planOf(file.outline()).stage(question.stage));
    if (wantsPath)
        return name;
    if (isAmong(extensionOf(path), ".npy .npz"))
        return "np.load(" + name + ")";
    PlanOptions options = file.options();
    options.overrides.set(question.name, name);
    options.cancel = cancel;
    if (opensFile(outline(file.subject(), std::move(options)), path, cancel))
        return name;
    throw Error(code::InvalidArgument, "{} is data that the code computes, and not the name of a file", question.name)
        .helping(
            fmt::format("Shapescope cannot tell what the code makes of {}. Run the script live, choose a .npy file "
                        "with the result, or give its dtype and shape",
                        std::filesystem::path(path).filename().string()));
}

} // namespace shapescope
