#pragma once

#include "core/base/live_run.h"
#include "core/tensor/shape.h"

#include <optional>
#include <string>
#include <vector>

// The commands of the `shapescope` program. Each prints its own result, or throws Error.

namespace shapescope::cli {

enum class Status { Fine = 0, Faulty = 1, Misused = 2, Interrupted = 130 };

/// The command line, parsed. Each command reads the flags that it takes.
struct Request {
    std::string file;
    std::string output;
    bool json = false;
    /// `--format github`
    bool annotates = false;
    bool strict = false;
    /// NAME=VALUE
    std::vector<std::string> settings;
    std::string pipeline;
    std::optional<Index> limit;
    Index show = 0;
    std::uint64_t seed = 0;
    int threads = 0;
    /// I/N
    std::string shard;
    bool scansAll = false;
    bool skipsObserving = false;
    std::string service;
    bool isLive = false;
    LiveSettings live;
    bool showsDiff = false;
    bool fixesWarnings = false;
    int stage = 0;
    /// Changed scripts may be run even where their writes are real.
    bool wantsRepair = false;
    /// Requested by Ctrl+C.
    Cancel cancel;
};

struct GradeRequest {
    std::string lesson;
    std::vector<std::string> answers;
    bool isCsv = false;
};

Status checkCommand(const Request& request);
Status runCommand(const Request& request);
Status fixCommand(const Request& request);
Status convertCommand(const Request& request);
Status auditCommand(const Request& request);
Status gradeCommand(const GradeRequest& request, const Cancel& cancel);
/// An empty query lists the codes.
Status explainCommand(const std::string& query);
Status downloadCommand(const std::string& name, const Cancel& cancel);

} // namespace shapescope::cli
