#include "core/inspect/element_stream.h"

#include "core/checks/faults.h"
#include "core/engine/run_state.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/misfits.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/recorded/recorded_report.h"
#include "core/pipeline/dataflow/dataflow_of.h"
#include "core/stages/sharding.h"

#include <algorithm>

namespace shapescope {

/// How a stream comes by its part of the elements.
struct StreamShare {
    RunSettings settings;
    Index length = Cardinality::unknown;
    /// The pass ends there.
    bool isCutToLength = false;
    /// It computes whole rounds of that many elements, and keeps its own of each.
    Shard dealt;
};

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

StreamShare shareOf(const Plan& plan, int stage, const StreamOptions& options) {
    const Shard shard = options.shard;
    StreamShare share{settingsFor(plan, stage, {.threads = options.threads, .observes = false, .shard = shard})};
    share.length = shardLength(plan.trace(), stage, share.settings.cuts, shard);
    if (!options.hasEqualSteps || shard.count == 1)
        return share;
    share.settings.cuts = shardCuts(plan.trace(), stage, true);
    // No shard is shorter than the last.
    share.length = shardLength(plan.trace(), stage, share.settings.cuts, {shard.count - 1, shard.count});
    share.isCutToLength = share.length >= 0;
    if (share.length != Cardinality::unknown)
        return share;
    // No shard can tell how long the others are, so all go through the whole.
    const Index whole = plan.typeOf(stage)->cardinality.expected;
    return {.settings = settingsFor(plan, stage, {.threads = options.threads, .observes = false}),
            .length = whole < 0 ? whole : whole / shard.count,
            .dealt = shard};
}

} // namespace

PipelineError::PipelineError(Diagnostic failure)
    : Error(failure.code, failure.message), diagnostic(std::move(failure)) {
    help = diagnostic.help;
}

struct ElementStream::State {
    State(const Report& checked, const StreamOptions& options)
        : plan(checked.analysis->plan), stage(runnableStage(checked, options.stage)), type(*checked.typeOf(stage)),
          share(shareOf(*plan, stage, options)), run(environmentOf(*plan, options.cancel), share.settings) {}

    [[noreturn]] void fail(const Fault& fault) const {
        if (plan->recorded())
            throw PipelineError({.code = fault.code,
                                 .message = fault.message,
                                 .place = {fault.stage, fault.span.line(), fault.span},
                                 .witnesses = fault.witnesses});
        throw PipelineError(published(checks::diagnosticOf(dataflowOf(*plan), fault, Severity::Error)));
    }

    std::optional<Element> pull() {
        run.cancel.check();
        if (position == chunk.size()) {
            chunk.clear();
            position = 0;
            if (iterator)
                iterator->pull(chunk, wanted);
            wanted = std::min(wanted * 4, chunkLength);
            if (chunk.empty())
                return {};
        }
        return std::move(chunk[position++]);
    }

    /// A failure anywhere in the round is that of every shard, which so stay in step.
    std::optional<Element> pullRound() {
        std::optional<Element> own;
        for (Index place = 0; place < share.dealt.count; ++place) {
            std::optional<Element> element = pull();
            if (!element)
                return own && own->failure ? own : element;
            if (!(own && own->failure) && (element->failure || place == share.dealt.index))
                own = std::move(element);
        }
        return own;
    }

    void startEpoch(Index number) {
        iterator.reset();
        epoch = number;
        given = 0;
        run.state().startEpoch(static_cast<std::uint64_t>(number));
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
    StreamShare share;
    Run run;
    Index epoch = 0;
    Index given = 0;
    DatasetPtr dataset;
    IteratorPtr iterator;
    Chunk chunk;
    std::size_t position = 0;
    std::size_t wanted = firstPull;
};

ElementStream::ElementStream(const Report& checked, const StreamOptions& options)
    : m_state(std::make_unique<State>(checked, options)) {
    startEpoch(0);
}

ElementStream::ElementStream(ElementStream&&) noexcept = default;
ElementStream& ElementStream::operator=(ElementStream&&) noexcept = default;
ElementStream::~ElementStream() = default;

const DatasetSpec& ElementStream::type() const {
    return m_state->type;
}

Index ElementStream::length() const {
    return m_state->share.length;
}

std::optional<Element> ElementStream::next() {
    State& state = *m_state;
    std::optional<Element> element = state.pullRound();
    // What is left over is still read, since a cache keeps only a whole pass.
    while (element && state.share.isCutToLength && state.given >= state.share.length)
        element = state.pullRound();
    if (!element)
        return {};
    ++state.given;
    if (const FaultPtr failure =
            element->failure ? element->failure : misfitOf(*state.plan, state.stage, *element, state.run))
        state.fail(*failure);
    return element;
}

void ElementStream::nextPass() {
    startEpoch(m_state->epoch + 1);
}

void ElementStream::startEpoch(Index epoch) {
    if (epoch > 0 && m_state->plan->recorded())
        throw Error(code::InvalidArgument, "A recording holds one pass only").helping("Run the script again");
    m_state->startEpoch(epoch);
}

std::vector<RecordPlace> ElementStream::recordsOf(const Element& element) const {
    return m_state->run.placesOf(element.lineage);
}

} // namespace shapescope
