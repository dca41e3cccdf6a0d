// For live_bench.py: prints the seconds of a first look at a script, and of a second one after an edit.
#include "core/inspect/live.h"
#include "core/inspect/open_file.h"

#include <chrono>
#include <cstdio>
#include <thread>

using namespace shapescope;

int main(int argc, char** argv) {
    if (argc != 3)
        return 2;
    const LiveSession session({.python = argv[1]});
    Script script = *OpenFile::read(argv[2]).script();
    for (int look = 0; look < 2; ++look) {
        // While the person edits, the warm Python imports what the first run has imported late.
        std::this_thread::sleep_for(std::chrono::seconds(3 * look));
        const auto started = std::chrono::steady_clock::now();
        const LiveRun run = session.run(script);
        const OpenFile file(script, {.recording = run.recording});
        if (file.check().stages.empty() || run.ending.reason != LiveEnding::Reason::Finished)
            return 1;
        std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
        script.text.insert(0, "edited = True\n");
    }
}
