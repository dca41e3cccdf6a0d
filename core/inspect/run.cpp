#include "core/inspect/inspect.h"
#include "core/inspect/misfits.h"
#include "core/stages/sharding.h"

#include <chrono>

namespace shapescope {
namespace {

constexpr std::size_t mostFailures = 1'000;

void addFailure(RunEvidence& evidence, FaultPtr failure) {
    ++evidence.failureCount;
    if (evidence.failures.size() < mostFailures)
        evidence.failures.push_back(std::move(failure));
}

} // namespace

Report run(Report checked, const RunOptions& options) {
    const Plan& plan = *checked.plan;
    const int stage = options.stage != 0 ? options.stage : plan.output();
    if (!plan.canRun(stage))
        return checked;

    const auto start = std::chrono::steady_clock::now();
    Environment environment = plan.environment();
    environment.cancel = options.cancel;
    RunSettings settings = options.settings;
    if (settings.shard.count > 1)
        settings.cuts = shardCuts(plan.trace(), stage);
    Run run(environment, std::move(settings));
    RunEvidence evidence{.stage = stage};
    Index count = 0;
    checked.samples.clear();
    const auto take = [&](Element& element) {
        if (!element.failure)
            element.failure = misfitOf(plan, stage, element, run);
        if (element.failure) {
            addFailure(evidence, element.failure);
            return options.scansAll;
        }
        if (options.consume)
            options.consume(element, run);
        if (count++ < options.show)
            checked.samples.push_back(element);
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
    if (!evidence.failures.empty())
        evidence.failures[0] = firstMisfitOr(evidence.failures[0], plan, evidence.observations);

    checked.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    checked.elements = count;
    checked.diagnostics = diagnoseRun(plan, std::move(checked.diagnostics), evidence, options.cancel);
    checked.evidence = std::move(evidence);
    return checked;
}

} // namespace shapescope
