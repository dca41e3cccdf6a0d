#pragma once

#include "core/base/subject.h"
#include "core/engine/dataset.h"
#include "core/trace/interpreter.h"
#include "core/trace/tracer.h"

#include <atomic>
#include <mutex>
#include <set>

namespace shapescope {

namespace live {
struct RecordedStages;
}

/// A subject after tracing: its typed stages, ready to run. Once made it is only read, by any thread.
class Plan {
public:
    /// Whatever is wrong with the subject becomes a finding. Throws only Cancelled.
    Plan(Subject subject, PlanOptions options);
    ~Plan();

    const Subject& subject() const { return m_subject; }
    const PlanOptions& options() const { return m_options; }
    const Environment& environment() const { return m_tracer->environment(); }
    const Trace& trace() const { return m_tracer->trace(); }
    const Interpreter& interpreter() const { return *m_interpreter; }

    /// Null unless the stages are those of a recording. Nothing is traced then, and a TracedStage has no `op`.
    const live::RecordedStages* recorded() const { return m_recorded.get(); }

    /// The paths that were opened while tracing: modules, data files and folders.
    const std::set<std::string>& pathsRead() const { return m_reads->paths; }

    const std::vector<TracedStage>& stages() const { return trace().stages; }
    /// By number, from 1.
    const TracedStage& stage(int number) const { return stages().at(number - 1); }
    /// The number of the stage that runs; 0 if there is none.
    int output() const { return m_output; }
    /// The last stage of each dataset that is checked, the output first. A script has several, unless one was chosen.
    const std::vector<int>& ends() const { return m_ends; }
    /// The line of a stage in its file; 0 if it has none.
    int lineOf(int stage) const;
    /// That stage and all that it reads, directly or not, in order.
    std::vector<int> ancestry(int stage) const;
    /// Null if the stage's type cannot be worked out.
    const DatasetType* typeOf(int stage) const;
    /// TensorFlow could build the stage, and Shapescope can follow it.
    bool canRun(int stage) const;
    /// Throws Fault where it needs a value that is not there.
    DatasetPtr dataset(int stage, const Environment& environment) const;

private:
    /// Runs copy the plan's environment, and what they read is not kept.
    struct Reads {
        std::mutex mutex;
        std::set<std::string> paths;
        std::atomic<bool> isTracing = true;
    };

    std::shared_ptr<Reads> m_reads = std::make_shared<Reads>();
    mutable std::mutex m_compiling;
    Subject m_subject;
    PlanOptions m_options;
    std::unique_ptr<Tracer> m_tracer;
    std::unique_ptr<Interpreter> m_interpreter;
    std::shared_ptr<const live::RecordedStages> m_recorded;
    int m_output = 0;
    std::vector<int> m_ends;
    /// For each stage: it and all that it reads were built.
    std::vector<bool> m_isBuiltThrough;
};
using PlanPtr = std::shared_ptr<const Plan>;

} // namespace shapescope
