#include "core/inspect/snapshot.h"

#include "core/live/snapshot.h"
#include "core/pipeline/live/settling.h"

namespace shapescope {

Snapshot readSnapshot(const std::string& path, const Cancel& cancel) {
    const auto [script, recording] = live::readSnapshotFile(path, cancel);
    if (recording->tensorFlow)
        settleAnswers(recording, cancel);
    return {script, {.recording = recording, .seconds = recording->seconds}};
}

bool isOfSnapshot(const Script& script) {
    return script.file.starts_with('<') && script.file.ends_with('>');
}

} // namespace shapescope
