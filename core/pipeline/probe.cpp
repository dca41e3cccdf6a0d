#include "core/pipeline/probe.h"

#include "core/engine/run.h"
#include "core/graph/first_rows.h"
#include "core/pipeline/live/answering.h"

namespace shapescope {

Probe probe(const Plan& plan, int stage, Index records, const Cancel& cancel,
            const std::function<void(const Element&)>& see) {
    Probe result{.evidence = {.stage = stage}};
    if (!plan.canRun(stage))
        return result;
    Environment environment = plan.environment();
    environment.cancel = cancel;
    Run run(environment, {.threads = callsLivePython(plan) ? 1 : 0, .recordBudget = records});
    std::vector<FaultPtr>& failures = result.evidence.failures;
    const auto take = [&](Element& element) {
        if (element.failure) {
            failures.push_back(element.failure);
            return false;
        }
        ++result.elements;
        if (see)
            see(element);
        return true;
    };
    try {
        const std::optional<Tensor> start = withFirstRows(plan.stage(stage).dataset, records + 1, run);
        const DatasetPtr dataset = start ? start->sharedObject<Dataset>() : plan.dataset(stage, run);
        result.evidence.complete = run.drain(*dataset, records + 1, take) && !run.wasCutShort();
    } catch (const Fault& fault) {
        failures.push_back(std::make_shared<Fault>(fault));
    } catch (const Error& error) {
        failures.push_back(std::make_shared<Fault>(error, Span(), stage));
    }
    result.evidence.failureCount = std::ssize(failures);
    result.evidence.observations = run.observations();
    result.wasCutShort = run.wasCutShort();
    return result;
}

} // namespace shapescope
