#include "core/checks/probe.h"

#include "core/checks/steps.h"
#include "core/engine/run.h"
#include "core/graph/first_rows.h"
#include "core/tensor/composite.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

/// A batch larger than this is not tried out.
constexpr Index largestBatch = 1024;

/// The sizes of a stage's batches.
struct Batches {
    Index full = 0;
    Index last = 0; ///< 0 unless it is known to be shorter.
};

std::optional<Batches> batchesOf(const Plan& plan, const TracedStage& stage) {
    const std::optional<double> size = stage.step ? numberOf(stage.step->operand("batch_size")) : std::nullopt;
    if (!size || *size < 1 || stage.inputs.empty())
        return std::nullopt;
    const auto full = static_cast<Index>(*size);
    const Index count = plan.typeOf(stage.inputs[0])->cardinality.expected;
    const bool drops = numberOf(stage.step->operand("drop_remainder")) == 1.0;
    return Batches{full, count > 0 && !drops ? count % full : 0};
}

/// The failure would happen as well if the sources had gone on.
bool isGenuine(const Plan& plan, const Fault& fault) {
    if (fault.stage == 0)
        return true;
    if (isStage(plan.stage(fault.stage), "assert_cardinality"))
        return false;
    std::vector<Batches> batches;
    for (const int number : plan.ancestry(fault.stage)) {
        const TracedStage& stage = plan.stage(number);
        if (number == fault.stage)
            continue;
        if (isStage(stage, "window group_by_window bucket_by_sequence_length") || isStage(stage, batchedSourceVerbs))
            return plan.typeOf(number) && std::ranges::none_of(fault.suspects, [](const Suspect& suspect) {
                       return suspect.aspect == Aspect::Axis;
                   });
        if (isStage(stage, batchingVerbs))
            batches.push_back(batchesOf(plan, stage).value_or(Batches{}));
    }
    const auto isReal = [&](const Witness& witness) {
        const Shape shape = witness.components.empty() ? Shape() : outerShape(witness.components[0]);
        return shape.rank() > 0 && (shape[0] == batches[0].full || (shape[0] > 0 && shape[0] == batches[0].last));
    };
    return batches.empty() ||
           (batches.size() == 1 && !fault.witnesses.empty() && std::ranges::all_of(fault.witnesses, isReal));
}

} // namespace

Probe probe(const Plan& plan, int stage, Index records, const Cancel& cancel,
            const std::function<void(const Element&)>& see) {
    Probe result{.evidence = {.stage = stage}};
    if (!plan.canRun(stage))
        return result;
    Environment environment = plan.environment();
    environment.cancel = cancel;
    Run run(environment, {.recordBudget = records});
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

Probe foresee(const Plan& plan, Index records, const Cancel& cancel) {
    if (!plan.canRun(plan.output()))
        return {};
    const std::vector<const TracedStage*> lane = laneOf(plan, plan.stage(plan.output()));
    for (auto stage = lane.begin(); stage != lane.end(); ++stage) {
        const std::optional<Batches> batches =
            isStage(**stage, batchingVerbs) ? batchesOf(plan, **stage) : std::nullopt;
        const auto readsBatches = [](const TracedStage* later) {
            return !later->functions.empty() || isStage(*later, batchingVerbs);
        };
        if (batches && batches->full <= largestBatch && std::any_of(lane.begin(), stage, readsBatches)) {
            records = std::max<Index>(1, (records + batches->full - 1) / batches->full) * batches->full + batches->last;
            break;
        }
    }
    Probe result = probe(plan, plan.output(), records, cancel);
    std::erase_if(result.evidence.failures, [&](const FaultPtr& fault) {
        return fault->code == code::NeedsInput || (result.wasCutShort && !isGenuine(plan, *fault));
    });
    result.evidence.failureCount = std::ssize(result.evidence.failures);
    return result;
}

} // namespace shapescope::checks
