#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/misfits.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/recorded/recorded_report.h"
#include "core/pipeline/live/answering.h"
#include "core/stages/sharding.h"

#include <chrono>

namespace shapescope {
namespace {

constexpr std::size_t mostFailures = 1'000;
constexpr Index sampleRecords = 70'000;
constexpr Index sampleElements = 200'000;
constexpr std::chrono::seconds sampleTime{8};

void addFailure(RunEvidence& evidence, FaultPtr failure) {
    ++evidence.failureCount;
    if (evidence.failures.size() < mostFailures)
        evidence.failures.push_back(std::move(failure));
}

} // namespace

Environment environmentOf(const Plan& plan, const Cancel& cancel) {
    Environment environment = plan.environment();
    environment.cancel = cancel;
    return environment;
}

RunSettings settingsFor(const Plan& plan, int stage, const EngineOptions& options) {
    return {.threads = callsLivePython(plan) ? 1 : options.threads,
            .observes = options.observes,
            .seesEveryValue = options.seesEveryValue,
            .recordBudget = options.recordBudget,
            .shard = options.shard,
            .cuts = options.shard.count == 1 ? std::vector<int>()
                    : plan.recorded()        ? std::vector{stage}
                                             : shardCuts(plan.trace(), stage),
            .reading = options.reading};
}

RunOptions sampleOptions(int stage, const Cancel& cancel) {
    const auto end = std::chrono::steady_clock::now() + sampleTime;
    return {.stage = stage,
            .limit = sampleElements,
            .settings = {.recordBudget = sampleRecords},
            .cancel = cancel,
            .isEnough = [end] { return std::chrono::steady_clock::now() > end; }};
}

bool mayBatchPastFailures(const Plan& plan) {
    const auto dropsFailures = [](const StepPtr& step) { return step && step->is(OpKind::IgnoreErrors); };
    return std::ranges::none_of(plan.stages(), dropsFailures, &TracedStage::step) &&
           std::ranges::none_of(plan.trace().calls, dropsFailures, &TracedCall::step);
}

RunEvidence gatherEvidence(const Plan& plan, const RunOptions& options, decltype(RunSettings::tap) tap) {
    const int stage = options.stage;
    RunSettings settings = settingsFor(plan, stage, options.settings);
    settings.tap = std::move(tap);
    settings.batchesPastFailures = options.scansAll && mayBatchPastFailures(plan);
    Run run(environmentOf(plan, options.cancel), std::move(settings));
    RunEvidence evidence{.stage = stage};
    const auto take = [&](Element& element) {
        if (!element.failure)
            element.failure = misfitOf(plan, stage, element, run);
        if (element.failure) {
            addFailure(evidence, element.failure);
            return options.scansAll && (!options.goesOnPast || options.goesOnPast(element));
        }
        if (options.consume)
            options.consume(element, run);
        return !options.isEnough || !options.isEnough();
    };
    try {
        evidence.complete = run.drain(*plan.dataset(stage, run), options.limit, take) && !run.wasCutShort();
    } catch (const Fault& fault) {
        addFailure(evidence, std::make_shared<Fault>(fault));
    } catch (const Error& error) {
        addFailure(evidence, std::make_shared<Fault>(error, Span(), stage));
    }
    evidence.observations = run.observations();
    if (plan.recorded())
        evidence.observations = recordedEvidence(*plan.recorded(), stage).observations;
    else if (!evidence.failures.empty())
        evidence.failures[0] = firstMisfitOr(evidence.failures[0], plan, evidence.observations);
    return evidence;
}

Report run(Report checked, const RunOptions& options) {
    const Plan& plan = planOf(checked);
    RunOptions counting = options;
    counting.stage = options.stage != 0 ? options.stage : plan.output();
    if (!plan.canRun(counting.stage))
        return checked;

    const auto start = std::chrono::steady_clock::now();
    Index count = 0;
    checked.samples.clear();
    counting.consume = [&](const Element& element, const Run& run) {
        if (options.consume)
            options.consume(element, run);
        if (count++ < options.show)
            checked.samples.push_back(element);
    };
    checked.evidence = gatherEvidence(plan, counting);
    checked.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    checked.elements = count;
    if (plan.recorded())
        concludeReplay(checked, *plan.recorded());
    setDiagnostics(checked, checks::diagnoseRun(plan, checked.analysis->diagnostics, checked.evidence, options.cancel));
    return checked;
}

std::vector<RecordPlace> recordsOf(const Element& element, const Run& run) {
    return run.placesOf(element.lineage);
}

} // namespace shapescope
