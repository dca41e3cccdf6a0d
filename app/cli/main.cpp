#include "app/cli/commands.h"
#include "app/cli/live.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/inspect/catalogue.h"
#include "core/inspect/report_json.h"

#include <CLI/CLI.hpp>

#include <csignal>

using namespace shapescope;
using namespace shapescope::cli;

namespace {

const Cancel& interruption() {
    static const Cancel cancel;
    return cancel;
}

/// The first signal lets the work unwind and remove its partial output; a second one ends the program.
extern "C" void interrupt(int signal) {
    interruption().request();
    std::signal(signal, SIG_DFL);
}

CLI::App* addCommand(CLI::App& app, const std::string& name, const std::string& help, Request& request) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("FILE", request.file, "A pipeline (.toml), a script (.py, .ipynb), or a data file or folder")
        ->required();
    command->add_option("--set", request.settings, "Give a parameter or variable another value")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command->add_option("--pipeline", request.pipeline, "Which variable or function of a script")->type_name("NAME");
    if (name != "convert")
        command->add_flag("--json", request.json, "Print the report as JSON");
    if (name != "convert")
        addLiveOptions(*command, request);
    if (name == "check")
        command
            ->add_option_function<std::string>(
                "--format",
                [&request](const std::string& format) {
                    request.json = format == "json";
                    request.annotates = format == "github";
                },
                "Print the report as text, as JSON, or as annotations for GitHub Actions")
            ->transform(CLI::IsMember({"text", "json", "github"}, CLI::ignore_case))
            ->excludes("--json");
    if (name == "check" || name == "run")
        command->add_flag("--strict", request.strict, "Fail on warnings too, and on anything that was not followed");
    else if (name == "convert")
        command->add_option("-o,--output", request.output, "The .toml or .py file to write")->required();
    return command;
}

void addEngineOptions(CLI::App& command, Request& request) {
    command.add_option("--seed", request.seed, "The seed of all randomness (default 0)")->type_name("N");
    command.add_option("--threads", request.threads, "How many threads (default: one for each core)")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
}

void addRunOptions(CLI::App& command, Request& request) {
    const auto count = CLI::Range(Index{0}, std::numeric_limits<Index>::max()).description("");
    command.add_option("--limit", request.limit, "Stop after this many elements")->type_name("N")->check(count);
    command.add_option("--show", request.show, "Print the first N elements")->type_name("N")->check(count);
    command.add_option("-o,--output", request.output, "Write .npz, .tfrecord, .csv, .jsonl, .bin or an image folder")
        ->type_name("PATH");
    addEngineOptions(command, request);
    command.add_option("--shard", request.shard, "Compute only part I of N, counted from 0")->type_name("I/N");
    command.add_flag("--scan", request.scansAll, "Go on past failures, and list all bad records");
    command.add_flag("--no-observe", request.skipsObserving,
                     "Collect no statistics, and so give no warnings from the data");
}

void addAuditOptions(CLI::App& command, Request& request) {
    command.add_flag("--strict", request.strict, "Fail on leaks, unreadable records, and anything that was not read");
    command.add_option("-o,--output", request.output, "Write the list of records as .csv, or all of it as .html")
        ->type_name("PATH");
    command.add_option("--stage", request.stage, "Audit the data as it leaves this stage")
        ->type_name("N")
        ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
    command.add_option("--limit", request.limit, "Read about this many examples of each split")
        ->type_name("N")
        ->check(CLI::Range(Index{1}, std::numeric_limits<Index>::max()).description(""));
    addEngineOptions(command, request);
}

/// Reports what kept a command from doing its work at all.
Status refuse(const Error& error, const Span& span, const Request& request) {
    Report report;
    const Diagnostic& diagnostic = report.diagnostics.emplace_back(
        Diagnostic{.code = error.code, .message = error.message, .help = error.help, .place = {0, span.line(), span}});
    if (request.json)
        fmt::print("{}\n", reportJson(report));
    else if (request.annotates)
        fmt::print("{}", gitHubAnnotations(report, request.file));
    else
        fmt::print(stderr, "{}", diagnosticText(diagnostic, "shapescope", styleFor(stderr)));
    return error.code == code::WriteFailed ? Status::Faulty : Status::Misused;
}

Status execute(int argc, char** argv) {
    Request request{.cancel = interruption()};
    Status status = Status::Fine;
    std::vector<std::string> words;
    std::string dataset;
    GradeRequest grading;

    CLI::App app(
        "Shapescope follows data through tf.data and PyTorch pipelines and their models, and finds shape errors.",
        "shapescope");
    app.set_version_flag("--version", "shapescope " SHAPESCOPE_VERSION);
    app.require_subcommand(1);
    addCommand(app, "check", "Show shapes and diagnostics", request)->callback([&] { status = checkCommand(request); });
    CLI::App* run = addCommand(app, "run", "Check, then compute every element", request);
    addRunOptions(*run->callback([&] { status = runCommand(request); }), request);
    CLI::App* fix = addCommand(app, "fix", "Apply the best checked fix for each error", request);
    fix->callback([&] {
        request.wantsRepair = true;
        status = fixCommand(request);
    });
    fix->add_option("-o,--output", request.output, "The .toml, .py or .ipynb file to write, which may be FILE");
    fix->add_flag("--diff", request.showsDiff, "Print the changes as a diff; without --output, write nothing");
    fix->add_flag("--warnings", request.fixesWarnings, "Apply the fixes of warnings too");
    addCommand(app, "convert", "Write a pipeline file or a tf.data script", request)
        ->callback([&] { status = convertCommand(request); })
        ->add_option("--service", request.service, "Make the script run on this tf.data service")
        ->type_name("ADDRESS");
    CLI::App* audit = addCommand(app, "audit", "Read all data: statistics, copies, leaks and bad records", request);
    addAuditOptions(*audit->callback([&] { status = auditCommand(request); }), request);
    CLI::App* grade = app.add_subcommand("grade", "Mark saved answers against the teacher's copy of a lesson");
    grade->callback([&] { status = gradeCommand(grading, request.cancel); });
    grade->add_option("LESSON", grading.lesson, "The teacher's copy")->required();
    grade->add_option("ANSWER", grading.answers, "Pipelines, scripts or notebooks")->required();
    grade->add_flag("--csv", grading.isCsv, "Print CSV instead of a table");
    app.add_subcommand("explain", "Explain a diagnostic, or an error message of TensorFlow, Keras or PyTorch")
        ->callback([&] { status = explainCommand(joined(words, " ")); })
        ->add_option("CODE", words, "A code or a message; without one, lists the codes");
    app.add_subcommand("download", "Fetch a data set into the cache folder")
        ->callback([&] { status = downloadCommand(dataset, request.cancel); })
        ->add_option("NAME", dataset, "cifar-10, cifar-100, mnist or fashion-mnist")
        ->required();
    app.add_subcommand("reference", "Print every stage, op and diagnostic code, as Markdown")->callback([] {
        fmt::print("{}", referenceText());
    });

    try {
        app.parse(takeScriptArguments(argc, argv, request), argv);
        return status;
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? Status::Fine : Status::Misused;
    } catch (const Fault& fault) {
        return refuse(fault, fault.span, request);
    } catch (const Error& error) {
        return refuse(error, {}, request);
    } catch (const std::bad_alloc&) {
        refuse(Error(code::LimitExceeded, "There is not enough memory"), {}, request);
        return Status::Faulty;
    } catch (const Cancelled&) {
        return Status::Interrupted;
    }
}

/// A command has failed if what it printed did not arrive, however well it went otherwise.
Status executeAndFlush(int argc, char** argv) {
    Status status = Status::Fine;
    try {
        status = execute(argc, argv);
    } catch (const std::system_error& failure) {
        if (!std::ferror(stdout))
            throw;
        errno = failure.code().value();
    }
    if (std::fflush(stdout) == 0 && !std::ferror(stdout))
        return status;
    std::perror("shapescope: error: Cannot write to standard output");
    return std::max(status, Status::Faulty);
}

} // namespace

int main(int argc, char** argv) try {
    interruption();
    std::signal(SIGINT, interrupt);
    std::signal(SIGTERM, interrupt);
    // A limit on the size of files is then a failure to write, after which the partial output is removed.
    std::signal(SIGXFSZ, SIG_IGN);
    return static_cast<int>(executeAndFlush(argc, argv));
} catch (const std::exception& failure) {
    std::fprintf(stderr, "shapescope: internal error: %s\n", failure.what());
    return static_cast<int>(Status::Misused);
}
