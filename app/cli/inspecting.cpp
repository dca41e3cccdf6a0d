#include "app/cli/commands.h"
#include "app/cli/live.h"
#include "app/cli/terminal.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/audit.h"
#include "core/inspect/changes.h"
#include "core/inspect/export.h"
#include "core/inspect/open_file.h"
#include "core/inspect/report_json.h"
#include "core/inspect/save.h"
#include "core/inspect/settings.h"

#include <charconv>
#include <filesystem>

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

Audit audited(const OpenFile& file, const Request& request) {
    ProgressLine line;
    const auto show = [&](const AuditProgress& progress) {
        if (line.isDue())
            line.show(progress.activity + (progress.done > 0 ? ": " + grouped(progress.done) : "") +
                      (progress.total > 0 ? " of " + grouped(progress.total) : ""));
    };
    return auditOf(file, {.stage = request.stage,
                          .limit = request.limit,
                          .showsRecords = extensionOf(request.output).starts_with(".htm"),
                          .threads = request.threads,
                          .progress = show,
                          .cancel = request.cancel});
}

void requireOutputForm(const Request& request) {
    const std::string extension = extensionOf(request.output);
    if (extension != ".toml" && extension != ".py")
        throw Error(code::InvalidArgument, "--output must end in .toml, for a pipeline, or .py, for a script");
    if (extension != ".py" && !request.service.empty())
        throw Error(code::InvalidArgument, "--service writes a script, so --output must end in .py");
}

/// What `fix` has done.
std::string repairText(const Repair& repair, const std::string& output) {
    const auto titled = [](std::string_view label, const Fix& fix) {
        return fmt::format("{}: {}{}\n", label, fix.title, fix.effect.empty() ? "" : " (" + fix.effect + ")");
    };
    std::string text;
    for (const Fix& fix : repair.applied)
        text += titled(output.empty() ? "Would apply" : "Applied", fix);
    if (repair.withheld)
        text += titled("Not applied", *repair.withheld) +
                "A module is changed only when --output names the script itself.\n";
    if (output.empty())
        return text.empty() ? "There is no fix to apply\n" : text;
    std::vector files{output};
    if (const auto* script = repair.applied.empty() ? nullptr : std::get_if<Script>(&repair.applied.back().result))
        std::ranges::transform(script->modules, std::back_inserter(files), &EditedModule::file);
    return fmt::format("{}{}Wrote {}{}\n", text, text.empty() ? "" : "\n", joined(files),
                       repair.applied.empty() ? " with no fix applied" : "");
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
    const bool wasCutOff = report.recorded && !report.recorded->interruption.empty();
    return wasDone && !wasCutOff && report.evidence.failures.empty() ? status : Status::Faulty;
}

Status fixCommand(const Request& request) {
    if (request.output.empty() && !request.showsDiff)
        throw Error(code::InvalidArgument, "fix needs --output, for the file to write, or --diff");
    if (!request.output.empty() && (extensionOf(request.output) != ".ipynb" || extensionOf(request.file) != ".ipynb"))
        requireOutputForm(request);
    const OpenFile file = opened(request);
    // A module is written only where it is, so only along with the script itself.
    std::error_code ignored;
    const bool isInPlace = request.output.empty() || std::filesystem::equivalent(request.file, request.output, ignored);
    const Repair result = repair(file.subject(), file.options(), {request.fixesWarnings, isInPlace});
    const Subject& repaired = result.applied.empty() ? file.subject() : result.applied.back().result;
    const std::string diff = request.showsDiff ? unifiedText(changesBetween(file.subject(), repaired)) : "";
    if (!request.output.empty())
        file.edited(edit::Replace{repaired}).save(request.output);
    if (request.json) {
        fmt::print("{}\n", repairJson(result, request.showsDiff ? std::optional(diff) : std::nullopt));
        return statusOf(result.report, request);
    }
    fmt::print("{}", diff);
    std::fflush(stdout);
    // The diff has the standard output to itself, for `patch` to read.
    std::FILE* rest = request.showsDiff ? stderr : stdout;
    fmt::print(rest, "{}\n{}", repairText(result, request.output), reportText(result.report, styleFor(rest)));
    return statusOf(result.report, request);
}

Status auditCommand(const Request& request) {
    const OpenFile file = opened(request, Inference::Whole, auditRequest());
    if (!request.output.empty())
        requireAuditOutput(file, request.output);
    const Audit audit = audited(file, request);
    if (!request.output.empty())
        saveAudit(audit, request.output);
    fmt::print("{}", request.json ? auditJson(audit, file.check()) + "\n" : auditText(audit, styleFor(stdout)));
    return audit.hasFailed || (request.strict && !audit.passesStrict()) ? Status::Faulty : Status::Fine;
}

Status convertCommand(const Request& request) {
    requireOutputForm(request);
    const OpenFile file = opened(request);
    saveConverted(file.subject(), request.output, file.options(), {.service = request.service});
    return Status::Fine;
}

} // namespace shapescope::cli
