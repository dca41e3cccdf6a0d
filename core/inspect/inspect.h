#pragma once

#include "core/checks/checks.h"
#include "core/engine/run.h"

// The door that both front ends use. Everything here may be called from any thread, and throws Cancelled when asked to.

namespace shapescope {

using checks::Cause;
using checks::Diagnostic;

/// Reads a pipeline file, a script or a notebook; a data file or folder gives the pipeline that reads it.
/// Throws Error, or a Fault with the place, if that cannot be done.
Subject openSubject(const std::string& path);
/// The same stages as a Pipeline, which can be edited and saved. Throws Error for what a pipeline cannot hold.
Pipeline toPipeline(const Subject& subject, const PlanOptions& options = {});

struct StageReport {
    int number = 0;
    std::string op;
    std::string title;
    int line = 0;
    std::vector<int> inputs;
    /// Empty where it cannot be worked out.
    std::optional<DatasetType> type;
    /// TensorFlow could build it, and Shapescope can run it.
    bool canRun = false;
};

/// A tensor that a script assigned outside any dataset.
struct TensorReport {
    std::string name;
    int line = 0;
    TensorType type;
    /// What `sess.run` or `eval` gave.
    std::optional<Shape> runShape;
};

struct Report {
    PlanPtr plan;
    std::vector<StageReport> stages;
    std::vector<TensorReport> tensors;
    std::vector<Diagnostic> diagnostics;

    // After a run
    std::optional<Index> elements;
    std::vector<Element> samples;
    RunEvidence evidence;
    double seconds = 0;

    int count(Severity severity) const;
};

/// The stages and their types alone, with no diagnostics yet. This is the quick part of `check`.
Report outline(Subject subject, PlanOptions options = {});
/// Shapes and diagnostics. `addFixes` adds the repairs.
Report check(Subject subject, PlanOptions options = {});
Report check(Report outline);
/// As `check`, without reading any record. It is enough before `run`, which sees the records itself.
Report checkForRun(Subject subject, PlanOptions options = {});
void addFixes(Report& report, const Cancel& cancel);

struct RunOptions {
    /// 0 for the plan's output.
    int stage = 0;
    std::optional<Index> limit;
    /// How many elements to keep as samples.
    Index show = 0;
    /// Goes on past failures, to list all bad records.
    bool scansAll = false;
    RunSettings settings;
    Cancel cancel;
    /// Gets each good element in order. An Error that it throws ends the run and becomes a diagnostic.
    std::function<void(const Element&, const Run&)> consume;
    /// Asked after each element; true ends the run, which then counts as a sample.
    std::function<bool()> isEnough;
};

/// Computes the elements of a checked plan. A stage that cannot run gives the report back as it was.
Report run(Report checked, const RunOptions& options);

/// TensorFlow fails while building it, so nothing runs.
bool stopsBeforeRunning(const Report& checked);

} // namespace shapescope
