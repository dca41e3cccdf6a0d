#include "core/checks/foresight.h"

#include "core/pipeline/dataflow/dataflow_of.h"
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

std::optional<Batches> batchesOf(const FlowStage& stage) {
    const auto full = static_cast<Index>(stage.number(Attr::BatchSize).value_or(0));
    if (!stage.is(Trait::Batches) || full < 1)
        return std::nullopt;
    const Index count = stage.input()->type->cardinality.expected;
    return Batches{full, count > 0 && stage.number(Attr::DropRemainder) != 1.0 ? count % full : 0};
}

/// The failure would happen as well if the sources had gone on.
bool isGenuine(const Dataflow& flow, const Fault& fault) {
    if (fault.stage == 0)
        return true;
    const FlowStage& failed = flow.stage(fault.stage);
    if (failed.is(OpKind::AssertCount))
        return false;
    std::vector<Batches> batches;
    for (const FlowStage& stage : flow.stages()) {
        if (&stage == &failed || !failed.reads(stage))
            continue;
        if (stage.is({OpKind::Window, OpKind::Group, OpKind::Bucket, Trait::LoadsBatches}))
            return std::ranges::count(fault.suspects, Aspect::Axis, &Suspect::aspect) == 0;
        if (stage.is(Trait::Batches))
            batches.push_back(batchesOf(stage).value_or(Batches{}));
    }
    const auto isReal = [&](const Witness& witness) {
        const Shape shape = witness.components.empty() ? Shape() : outerShape(witness.components[0]);
        return shape.rank() > 0 && (shape[0] == batches[0].full || (shape[0] > 0 && shape[0] == batches[0].last));
    };
    return batches.empty() ||
           (batches.size() == 1 && !fault.witnesses.empty() && std::ranges::all_of(fault.witnesses, isReal));
}

Probe foreseeAt(const Plan& plan, const Dataflow& flow, int end, Index records, const Cancel& cancel) {
    if (!plan.canRun(end))
        return {};
    const FlowStages lane = flow.stage(end).lane();
    for (auto stage = lane.begin(); stage != lane.end(); ++stage) {
        const std::optional<Batches> batches = batchesOf(**stage);
        const auto readsBatches = [](const FlowStage* later) {
            return later->callsFunction || later->is(Trait::Batches);
        };
        if (batches && batches->full <= largestBatch && std::any_of(lane.begin(), stage, readsBatches)) {
            records = std::max<Index>(1, (records + batches->full - 1) / batches->full) * batches->full + batches->last;
            break;
        }
    }
    Probe result = probe(plan, end, records, cancel);
    std::erase_if(result.evidence.failures, [&](const FaultPtr& fault) {
        return fault->code == code::NeedsInput || (result.wasCutShort && !isGenuine(flow, *fault));
    });
    result.evidence.failureCount = std::ssize(result.evidence.failures);
    return result;
}

} // namespace

Foresight foresee(const Plan& plan, Index records, const Cancel& cancel) {
    const Dataflow flow = dataflowOf(plan);
    Foresight foresight{foreseeAt(plan, flow, plan.output(), records, cancel)};
    for (const int end : plan.ends())
        if (end != plan.output())
            foresight.others.push_back(foreseeAt(plan, flow, end, records, cancel).evidence);
    return foresight;
}

} // namespace shapescope::checks
