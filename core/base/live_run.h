#pragma once

#include "core/base/subject.h"

// Running a script in the person's own Python: what may be chosen, and what comes of it.

namespace shapescope {

/// Only the person sets these. None is ever read from a script or a pipeline file.
struct LiveSettings {
    /// A path, or a name on PATH; empty for the first of `findPythons`.
    std::string python;
    /// The script's own.
    std::vector<std::string> arguments;
    bool allowsNetwork = false;
    /// What the script writes reaches the real files.
    bool allowsWrites = false;
    /// It runs without bubblewrap, and so with the network and its writes.
    bool isUnconfined = false;
    /// In seconds; 0 for no limit. By default a look has a minute, and any other run a minute without progress.
    std::optional<double> timeLimit;
    /// In bytes; 0 for no limit. By default half of the machine's memory.
    std::optional<std::int64_t> memoryLimit;

    bool operator==(const LiveSettings&) const = default;
};

struct LiveRequest {
    /// docs/recording.md says what each one records.
    enum class Mode { Look, Scan, Follow, Export };

    Mode mode = Mode::Look;
    /// For Follow and Export: the loader's place in the order of construction, from 1; 0 leaves the choice open.
    int loader = 0;
    /// For Follow: the record, and how often it is drawn.
    std::int64_t index = 0;
    int draws = 8;
    /// Gets what the script prints, piece by piece, on the thread that asked for the run.
    std::function<void(std::string_view)> output;
    /// In a scan: how many records have been read. On the same thread.
    std::function<void(std::int64_t)> progress;
    Cancel cancel;
};

struct LiveEnding {
    /// Finished also covers a script that raised an exception: the recording has that.
    enum class Reason { Finished, Cancelled, TimeLimit, MemoryLimit, Crashed };

    Reason reason = Reason::Finished;
    /// Unless it finished: "The script was stopped after 60 s", and what to do about that.
    std::string message;
    std::string help;
    /// What the script tried and was not allowed, with the flag that allows it; empty if nothing. A failure of the
    /// script is then probably no fault in it.
    std::string refusal;
};

struct LiveRun {
    /// Never null. It has all that was seen, however the run ended.
    RecordingPtr recording;
    LiveEnding ending;
    /// What the script printed: at most the last MiB.
    std::string output;
    /// The path of the Python that ran it.
    std::string python;
    double seconds = 0;
};

struct FoundPython {
    std::string path;
    /// "the active virtual environment", "the active conda environment", ".venv" or "PATH".
    std::string origin;
};

} // namespace shapescope
