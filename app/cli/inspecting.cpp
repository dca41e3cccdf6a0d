#include "app/cli/commands.h"
#include "app/cli/live.h"
#include "app/cli/terminal.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/export.h"
#include "core/inspect/open_file.h"
#include "core/inspect/report_json.h"
#include "core/inspect/save.h"
#include "core/inspect/settings.h"

#include <charconv>

namespace shapescope::cli {
namespace {

OpenFile opened(const Request& request, Inference extent = Inference::Whole, LiveRequest live = {}) {
    const Subject subject = openSubject(request.file, extent);
    PlanOptions options{.output = request.pipeline, .seed = request.seed, .cancel = request.cancel};
    options.overrides = overridesFor(subject, request.settings, options);
    return OpenFile(subject, withLiveRun(subject, std::move(options), request, std::move(live)));
}

Status statusOf(const Report& report, const Request& request) {
    const bool isClean = report.count(Severity::Warning) == 0 && report.count(Severity::Unsupported) == 0 &&
                         report.coverage.isComplete();
    const bool fails = report.count(Severity::Error) > 0 || (request.strict && !isClean);
    return fails ? Status::Faulty : Status::Fine;
}

Status print(Report& report, const Request& request) {
    addFixes(report, request.cancel);
    fmt::print("{}", request.json        ? reportJson(report) + "\n"
                     : request.annotates ? gitHubAnnotations(report, request.file)
                                         : reportText(report, styleFor(stdout)));
    return statusOf(report, request);
}

Shard shardOf(const std::string& text) {
    if (text.empty())
        return {};
    const std::vector<std::string_view> parts = split(text, '/');
    const auto read = [](std::string_view part, Index& number) {
        const auto [end, problem] = std::from_chars(part.data(), part.data() + part.size(), number);
        return problem == std::errc() && end == part.data() + part.size();
    };
    Shard shard;
    if (parts.size() != 2 || !read(trimmed(parts[0]), shard.index) || !read(trimmed(parts[1]), shard.count) ||
        shard.index < 0 || shard.index >= shard.count)
        throw Error(code::InvalidArgument, "--shard needs I/N with I from 0 to N - 1, such as 0/4, but gets {}",
                    excerpt(text));
    return shard;
}

Report ran(Report report, const Request& request) {
    ProgressLine progress;
    Index count = 0;
    RunOptions options{
        .limit = request.limit,
        .show = request.show,
        .scansAll = request.scansAll,
        .settings = {.threads = request.threads, .observes = !request.skipsObserving, .shard = shardOf(request.shard)},
        .cancel = request.cancel};
    options.consume = [&](const Element&, const Run&) {
        if (++count; progress.isDue())
            progress.show(counted(count, "element"));
    };
    if (request.output.empty())
        return run(std::move(report), options);
    return runInto(request.output, std::move(report), std::move(options));
}

void requireOutputForm(const Request& request) {
    const std::string extension = extensionOf(request.output);
    if (extension != ".toml" && extension != ".py")
        throw Error(code::InvalidArgument, "--output must end in .toml, for a pipeline, or .py, for a script");
    if (extension != ".py" && !request.service.empty())
        throw Error(code::InvalidArgument, "--service writes a script, so --output must end in .py");
}

} // namespace

Status checkCommand(const Request& request) {
    Report report = opened(request, Inference::Sample).check();
    return print(report, request);
}

Status runCommand(const Request& request) {
    const bool needsValues = !request.output.empty() || request.show > 0;
    const OpenFile file = opened(request, Inference::Whole,
                                 {.mode = needsValues ? LiveRequest::Mode::Export : LiveRequest::Mode::Scan,
                                  .loader = request.pipeline.empty() ? 0 : -1});
    Report report = checkForRun(file.subject(), file.options());
    if (!stopsBeforeRunning(report))
        report = ran(std::move(report), request);
    const Status status = print(report, request);
    // A script of tensors alone has been computed by being traced.
    const bool wasDone = report.elements || (report.stages.empty() && request.output.empty());
    if (!wasDone && status == Status::Fine && !request.json)
        fmt::print(stderr, "Nothing was run: there is no dataset that Shapescope can compute.\n");
    // A run that stops at something unsupported has no error to show, and yet has not given its elements.
    return wasDone && report.evidence.failures.empty() ? status : Status::Faulty;
}

Status fixCommand(const Request& request) {
    requireOutputForm(request);
    const OpenFile file = opened(request);
    const Repair result = repair(file.subject(), file.options());
    (result.applied.empty() ? file : file.edited(edit::Replace{result.applied.back().result})).save(request.output);
    if (request.json) {
        fmt::print("{}\n", repairJson(result));
        return statusOf(result.report, request);
    }
    for (const Fix& fix : result.applied)
        fmt::print("Applied: {}{}\n", fix.title, fix.effect.empty() ? "" : " (" + fix.effect + ")");
    fmt::print("{}Wrote {}{}\n", result.applied.empty() ? "" : "\n", request.output,
               result.applied.empty() ? " with no fix applied" : "");
    fmt::print("\n{}", reportText(result.report, styleFor(stdout)));
    return statusOf(result.report, request);
}

Status convertCommand(const Request& request) {
    requireOutputForm(request);
    const OpenFile file = opened(request);
    saveConverted(file.subject(), request.output, file.options(), {.service = request.service});
    return Status::Fine;
}

} // namespace shapescope::cli
