#pragma once

#include "core/base/inference.h"
#include "core/inspect/report.h"

#include <functional>

// The steps from a file to its elements, for a program that takes each once; OpenFile keeps their results. Everything
// here may be called from any thread, and throws Cancelled when asked to.

namespace shapescope {

class Run;

/// Reads a pipeline file, a script or a notebook; a data file or folder gives the pipeline that reads it.
/// Throws Error, or a Fault with the place, if that cannot be done.
Subject openSubject(const std::string& path, Inference extent = Inference::Whole);
/// The same stages as a Pipeline, which can be edited and saved. Throws Error for what a pipeline cannot hold.
Pipeline toPipeline(const Subject& subject, const PlanOptions& options = {});

/// The stages and their types alone, with no diagnostics yet. This is the quick part of `check`.
Report outline(Subject subject, PlanOptions options = {});
/// Shapes and diagnostics. `addFixes` adds the repairs.
Report check(Subject subject, PlanOptions options = {});
Report check(Report outline);
/// As `check`, without reading any record. It is enough before `run`, which sees the records itself.
Report checkForRun(Subject subject, PlanOptions options = {});
void addFixes(Report& report, const Cancel& cancel);

struct EngineOptions {
    /// 0 for as many as there are cores. The results do not depend on it.
    int threads = 0;
    /// Collects Observations.
    bool observes = true;
    /// Their ranges and counts of NaNs cover every element. Otherwise large tensors are sampled.
    bool seesEveryValue = false;
    /// No source gives more records than this.
    std::optional<Index> recordBudget;
    Shard shard;
    /// Told of each file before the run opens it, on any thread.
    std::function<void(const std::string& path)> reading;
};

struct RunOptions {
    /// 0 for the plan's output.
    int stage = 0;
    std::optional<Index> limit;
    /// How many elements to keep as samples.
    Index show = 0;
    /// Goes on past failures, to list all bad records. Batches are filled with the good ones.
    bool scansAll = false;
    EngineOptions settings;
    Cancel cancel;
    /// Gets each good element in order. An Error that it throws ends the run and becomes a diagnostic.
    std::function<void(const Element&, const Run&)> consume;
    /// Asked after each element; true ends the run, which then counts as a sample.
    std::function<bool()> isEnough;
    /// Of a scan: gets each failed element, and false ends the run.
    std::function<bool(const Element&)> goesOnPast;
};

/// Computes the elements of a checked plan. A stage that cannot run gives the report back as it was.
Report run(Report checked, const RunOptions& options);
/// For RunOptions::consume: the first few records that an element was made from.
std::vector<RecordPlace> recordsOf(const Element& element, const Run& run);

/// TensorFlow fails while building it, so nothing runs.
bool stopsBeforeRunning(const Report& checked);

} // namespace shapescope
