#include "core/facts/facts.h"

#include <algorithm>

// What values were while the pipeline ran.

namespace shapescope {
namespace {

/// Gives the components of the first few elements of a stage, or with `records` of those of a short run.
void forEachElement(const Facts& facts, const FlowStage* stage, Index records,
                    const std::function<void(const std::vector<Tensor>&)>& see) {
    const StageObservation* seen = stage ? facts.observationOf(*stage) : nullptr;
    if (seen && records > 0) {
        facts.read(*stage, std::min(records, seen->elements), [&](const Element& element) { see(element.components); });
    } else if (seen) {
        for (const Witness& element : seen->first)
            see(element.components);
    }
}

/// A value inside a source that loads batches cannot be replayed. Its samples follow from those of the batches, if no
/// more than a scaling lies in between.
std::vector<Tensor> samplesInLoader(const Facts& facts, const FlowValue& value, Index records) {
    std::vector<Tensor> samples;
    for (const FlowValue* user : facts.usersOf(value)) {
        if (!samples.empty() || user->stage != value.stage)
            break;
        const std::optional<double> factor = user->data == &value ? factorOf(*user) : std::nullopt;
        if (!value.type.isDense() || (!user->is(OpKind::Component) && !(factor && value.type.dtype == DType::Float32)))
            continue;
        for (const Tensor& later : facts.samplesOf(*user, records)) {
            for (Index row = 0; !factor && later.rank() == value.type.rank() + 1 && row < later.dim(0); ++row)
                samples.push_back(later.row(row));
            if (!factor || later.dtype() != DType::Float32)
                continue;
            Tensor& earlier = samples.emplace_back(Tensor::allocate(DType::Float32, later.shape()));
            std::ranges::transform(later.values<float>(), earlier.mutableData<float>(),
                                   [&](float item) { return static_cast<float>(item / *factor); });
        }
    }
    return samples;
}

} // namespace

const StageObservation* Facts::observationOf(const FlowStage& stage) const {
    const auto entry = flow.run.observations.find(stage.id);
    return entry == flow.run.observations.end() ? nullptr : &entry->second;
}

const ComponentObservation* Facts::observationOf(const FlowValue& value) const {
    for (const FlowValue* component : value.stage == 0 ? FlowValues() : componentsOf(value)) {
        const StageObservation* seen = observationOf(flow.stage(component->stage));
        if (seen && component->stage <= value.stage && component->output < std::ssize(seen->components))
            return &seen->components[component->output];
    }
    return nullptr;
}

bool Facts::read(const FlowStage& stage, Index records, const std::function<void(const Element&)>& see) const {
    if (flow.read)
        return flow.read(stage, records, see);
    if (const StageObservation* seen = observationOf(stage))
        for (const Witness& element : seen->first)
            see({.components = element.components});
    return false;
}

bool Facts::forEachSample(const FlowValue& value, Index records, const std::function<void(const Tensor&)>& see) const {
    bool hasAny = false;
    const auto give = [&](const Tensor& sample) {
        hasAny = true;
        see(sample);
    };
    const auto giveAll = [&](const std::vector<Tensor>& samples) {
        std::ranges::for_each(samples, give);
        return hasAny;
    };
    if (value.constant)
        return giveAll({*value.constant});
    if (!value.samples.empty())
        return giveAll(value.samples);
    if (value.is(OpKind::Component)) {
        forEachElement(*this, &flow.stage(value.stage), records, [&](const std::vector<Tensor>& element) {
            if (value.output < std::ssize(element))
                give(element[value.output]);
        });
        return hasAny;
    }
    if (value.inFunction && flow.stage(value.stage).is(OpKind::Feed))
        return giveAll(samplesInLoader(*this, value, records));
    if (const Dataflow::ValueReplay replay = flow.replay ? flow.replay(value) : nullptr) {
        const FlowStage* input = value.inFunction ? flow.stage(value.stage).input() : value.feed->stage;
        forEachElement(*this, input, records, [&](const std::vector<Tensor>& element) {
            if (const std::optional<Tensor> sample = replay(element))
                give(*sample);
        });
    }
    if (hasAny)
        return true;
    if (value.is(OpKind::AssertShape) && value.data && value.type.shape.compatibleWith(value.data->type.shape))
        return forEachSample(*value.data, records, see);
    for (const FlowValue* user : usersOf(value))
        if (user->is(OpKind::Component) && user->operands.size() == 1 && user->type.rank() == value.type.rank())
            return forEachSample(*user, records, see);
    return false;
}

std::vector<Tensor> Facts::samplesOf(const FlowValue& value, Index records) const {
    std::vector<Tensor> samples;
    forEachSample(value, records, [&](const Tensor& sample) { samples.push_back(sample); });
    return samples;
}

const std::vector<Tensor>& Facts::samplesOf(const FlowValue& value) const {
    std::optional<std::vector<Tensor>>& samples = m_values[value.id].samples;
    if (!samples)
        samples = samplesOf(value, 0);
    return *samples;
}

const ValueRange& Facts::rangeOf(const FlowValue& value) const {
    std::optional<ValueRange>& range = m_values[value.id].range;
    if (!range)
        range = samplesOf(value).empty() ? value.range : ValueRange::of(samplesOf(value));
    return *range;
}

} // namespace shapescope
