#include "app/cli/live.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/inspect/live.h"

#include <CLI/CLI.hpp>

#include <algorithm>

namespace shapescope::cli {

void addLiveOptions(CLI::App& command, Request& request) {
    LiveSettings& settings = request.live;
    const std::string group = "Live runs (words after -- are the script's own arguments)";
    CLI::Option* live = command.add_flag("--live", request.isLive, "Run the script in your own Python, confined");
    live->group(group);
    // The real script would not get the value.
    if (CLI::Option* overrides = command.get_option_no_throw("--set"))
        live->excludes(overrides);
    const auto megabytes = [&](std::int64_t size) { settings.memoryLimit = size << 20; };
    for (CLI::Option* option :
         {command.add_option("--python", settings.python, "Which Python")->type_name("PATH"),
          command
              .add_option("--time-limit", settings.timeLimit, "Stop the script after this long (default 60; 0: never)")
              ->type_name("SECONDS")
              ->check(CLI::Range(0.0, 1e7).description("")),
          command
              .add_option_function<std::int64_t>("--memory-limit", megabytes,
                                                 "Stop it at this much memory (default: half of all; 0: never)")
              ->type_name("MB")
              ->check(CLI::Range(0, 1 << 30).description("")),
          command.add_flag("--allow-network", settings.allowsNetwork, "Let it use the network"),
          command.add_flag("--allow-writes", settings.allowsWrites, "Let it change your files"),
          command.add_flag("--unconfined", settings.isUnconfined, "Run it without bubblewrap, which allows both")})
        option->needs(live)->group(group);
}

int takeScriptArguments(int argc, char** argv, Request& request) {
    char** const end = argv + argc;
    char** const mark = std::find(argv, end, std::string_view("--"));
    if (mark == end || std::find(argv, mark, std::string_view("--live")) == mark)
        return argc;
    request.live.arguments.assign(mark + 1, end);
    return static_cast<int>(mark - argv);
}

PlanOptions withLiveRun(const Subject& subject, PlanOptions options, const Request& request, LiveRequest live) {
    if (!request.isLive)
        return options;
    const auto* script = std::get_if<Script>(&subject);
    if (!script)
        throw Error(code::InvalidArgument, "--live runs a script or a notebook, and {} is neither", request.file);
    ProgressLine progress;
    live.cancel = request.cancel;
    live.output = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); };
    live.progress = [&](std::int64_t records) {
        if (progress.isDue())
            progress.show(counted(records, "record"));
    };
    const LiveSession session(request.live);
    const LiveRun run = session.run(*script, live);
    request.cancel.check();
    if (!run.output.empty() && !run.output.ends_with('\n'))
        std::fputc('\n', stderr);
    options = session.optionsWith(run, std::move(options));
    if (session.settings().allowsWrites && !request.wantsRepair)
        options.record = nullptr;
    return options;
}

} // namespace shapescope::cli
