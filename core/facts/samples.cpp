#include "core/facts/facts.h"

#include <algorithm>

// What values were while the pipeline ran.

namespace shapescope {
namespace {

using Elements = std::vector<std::vector<Tensor>>;

/// The first few of a stage, or with `records` those of a short run.
Elements elementsOf(const Facts& facts, const FlowStage* stage, Index records) {
    const StageObservation* seen = stage ? facts.observationOf(*stage) : nullptr;
    Elements elements;
    if (seen && records > 0) {
        facts.read(*stage, std::min(records, seen->elements),
                   [&](const Element& element) { elements.push_back(element.components); });
    } else if (seen) {
        for (const Witness& element : seen->first)
            elements.push_back(element.components);
    }
    return elements;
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

std::vector<Tensor> Facts::samplesOf(const FlowValue& value, Index records) const {
    if (value.constant)
        return {*value.constant};
    if (!value.samples.empty())
        return value.samples;
    std::vector<Tensor> samples;
    if (value.is(OpKind::Component)) {
        for (const std::vector<Tensor>& element : elementsOf(*this, &flow.stage(value.stage), records))
            if (value.output < std::ssize(element))
                samples.push_back(element[value.output]);
        return samples;
    }
    if (value.inFunction && flow.stage(value.stage).is(OpKind::Feed))
        return samplesInLoader(*this, value, records);
    if (flow.replay && value.inFunction)
        samples = flow.replay(value, elementsOf(*this, flow.stage(value.stage).input(), records));
    else if (flow.replay && value.feed)
        samples = flow.replay(value, elementsOf(*this, value.feed->stage, records));
    if (!samples.empty())
        return samples;
    if (value.is(OpKind::AssertShape) && value.data && value.type.shape.compatibleWith(value.data->type.shape))
        return samplesOf(*value.data, records);
    for (const FlowValue* user : usersOf(value))
        if (user->is(OpKind::Component) && user->operands.size() == 1 && user->type.rank() == value.type.rank())
            return samplesOf(*user, records);
    return {};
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
