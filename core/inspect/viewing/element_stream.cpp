#include "core/inspect/element_stream.h"

#include "core/checks/faults.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/misfits.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/recorded/recorded_report.h"
#include "core/pipeline/dataflow/dataflow_of.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Pulls start small, so that the first elements come at once.
constexpr std::size_t firstPull = 2;

int runnableStage(const Report& checked, int wanted) {
    const int stage = wanted != 0 ? wanted : checked.output;
    const bool canRun = checked.canRun(stage);
    for (const Diagnostic& diagnostic : checked.diagnostics)
        if (diagnostic.severity == Severity::Error ? !diagnostic.foreseen
                                                   : diagnostic.severity == Severity::Unsupported && !canRun)
            throw PipelineError(diagnostic);
    if (!canRun)
        throw Error(code::InvalidArgument, "There is no dataset that Shapescope can compute");
    if (const live::RecordedStages* recorded = planOf(checked).recorded())
        requireAllRecorded(*recorded, stage);
    return stage;
}

} // namespace

PipelineError::PipelineError(Diagnostic failure)
    : Error(failure.code, failure.message), diagnostic(std::move(failure)) {
    help = diagnostic.help;
}

struct ElementStream::State {
    State(const Report& checked, const StreamOptions& options)
        : plan(checked.analysis->plan), stage(runnableStage(checked, options.stage)), type(*checked.typeOf(stage)),
          run(environmentOf(*plan, options.cancel),
              settingsFor(*plan, stage, {.threads = options.threads, .observes = false, .shard = options.shard})) {}

    [[noreturn]] void fail(const Fault& fault) const {
        if (plan->recorded())
            throw PipelineError({.code = fault.code,
                                 .message = fault.message,
                                 .place = {fault.stage, fault.span.line(), fault.span},
                                 .witnesses = fault.witnesses});
        throw PipelineError(published(checks::diagnosticOf(dataflowOf(*plan), fault, Severity::Error)));
    }

    void startPass() {
        iterator.reset();
        chunk.clear();
        position = 0;
        wanted = firstPull;
        try {
            if (!dataset)
                dataset = plan->dataset(stage, run);
            iterator = dataset->iterate(run);
        } catch (const Fault& fault) {
            fail(fault);
        }
    }

    PlanPtr plan;
    int stage;
    DatasetSpec type;
    Run run;
    DatasetPtr dataset;
    IteratorPtr iterator;
    Chunk chunk;
    std::size_t position = 0;
    std::size_t wanted = firstPull;
};

ElementStream::ElementStream(const Report& checked, const StreamOptions& options)
    : m_state(std::make_unique<State>(checked, options)) {
    m_state->startPass();
}

ElementStream::ElementStream(ElementStream&&) noexcept = default;
ElementStream& ElementStream::operator=(ElementStream&&) noexcept = default;
ElementStream::~ElementStream() = default;

const DatasetSpec& ElementStream::type() const {
    return m_state->type;
}

std::optional<Element> ElementStream::next() {
    State& state = *m_state;
    state.run.cancel.check();
    if (state.position == state.chunk.size()) {
        state.chunk.clear();
        state.position = 0;
        if (state.iterator)
            state.iterator->pull(state.chunk, state.wanted);
        state.wanted = std::min(state.wanted * 4, chunkLength);
        if (state.chunk.empty())
            return {};
    }
    Element element = std::move(state.chunk[state.position++]);
    if (const FaultPtr failure =
            element.failure ? element.failure : misfitOf(*state.plan, state.stage, element, state.run))
        state.fail(*failure);
    return element;
}

void ElementStream::nextPass() {
    if (m_state->plan->recorded())
        throw Error(code::InvalidArgument, "A recording holds one pass only").helping("Run the script again");
    m_state->startPass();
}

std::vector<RecordPlace> ElementStream::recordsOf(const Element& element) const {
    return m_state->run.placesOf(element.lineage);
}

} // namespace shapescope
