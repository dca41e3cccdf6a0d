#pragma once

#include "app/cli/commands.h"

namespace CLI {
class App;
}

namespace shapescope::cli {

void addLiveOptions(CLI::App& command, Request& request);
/// After `--live`, the words behind `--` are the script's. Gives the number of words before them.
int takeScriptArguments(int argc, char** argv, Request& request);
/// With `--live`, runs the script and adds what that has shown. Its output goes to standard error.
PlanOptions withLiveRun(const Subject& subject, PlanOptions options, const Request& request, LiveRequest live = {});

} // namespace shapescope::cli
