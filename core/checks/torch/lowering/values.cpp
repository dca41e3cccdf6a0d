#include "core/checks/torch/lowering/lowering.h"
#include "core/facts/axes.h"

#include <algorithm>
#include <set>

// The types, origins and samples of recorded values.

namespace shapescope::checks {
namespace {

constexpr std::size_t mostSamplesOfValue = 6;
/// A mean or a deviation has no more numbers.
constexpr Index mostStatistics = 4;

ValueRange recordedRangeOf(const Sighting& sighting) {
    ValueRange range;
    std::set<Index> levels;
    bool hasFewLevels = true;
    for (const std::optional<live::Leaf>& leaf : sighting.leaves) {
        const live::RecordedValue* value = leaf ? leaf->value : nullptr;
        if (!value || !value->least || !value->most || !leaf->shape)
            continue;
        range.least = range.count == 0 ? *value->least : std::min(range.least, *value->least);
        range.most = range.count == 0 ? *value->most : std::max(range.most, *value->most);
        range.count += std::clamp<Index>(leaf->shape->count(), 1, 1'000'000);
        range.isWhole = range.isWhole && (value->isWhole || !isFloating(value->dtype));
        hasFewLevels = hasFewLevels && !value->distinct.empty();
        levels.insert(value->distinct.begin(), value->distinct.end());
    }
    range.levels =
        hasFewLevels ? std::min(static_cast<int>(levels.size()), ValueRange::mostLevels) : ValueRange::mostLevels;
    levels.erase(255);
    range.mostClass = hasFewLevels && !levels.empty() ? static_cast<double>(*levels.rbegin()) : range.most;
    return range;
}

/// For each axis, the one of `data` that it is; -1 for a new one.
std::vector<int> axesKept(const StaticShape& shape, const StaticShape& data, const Step& step) {
    std::vector<int> kept(shape.dims().size(), -1);
    const int rank = shape.rank(), shift = data.rank() - rank;
    for (int axis = 0, next = 0; axis < rank; ++axis) {
        int from = shift == 0 ? axis : next;
        while (shift != 0 && from < data.rank() && data[from].size != shape[axis].size)
            ++from;
        const bool isChosen =
            (step.is(OpKind::Dense) && axis == rank - 1) || (step.is(OpKind::Convolution) && axis == 1);
        if (from < data.rank() && data[from].size == shape[axis].size && !isChosen)
            next = (kept[axis] = from) + 1;
    }
    // The examples may have moved to another axis, as in the state of a recurrent layer.
    const int batch = static_cast<int>(std::ranges::find_if(data.dims(), isBatchAxis) - data.dims().begin());
    for (int axis = 0; batch < data.rank() && data[batch].size > 1 && axis < rank; ++axis)
        if (kept[axis] < 0 && shape[axis].size == data[batch].size && std::ranges::count(kept, batch) == 0 &&
            !step.is({OpKind::Reduce, OpKind::Subscript}))
            kept[axis] = batch;
    return kept;
}

} // namespace

const live::Leaf& Sighting::leaf() const {
    static const live::Leaf unknown;
    return leaves.empty() || !leaves[0] ? unknown : *leaves[0];
}

TensorType typeAfter(const live::Leaf& leaf, const TensorType* data, const StepPtr& step,
                     const std::vector<Index>& permutation) {
    TensorType type = leaf.type();
    const OriginPtr own = step ? std::make_shared<Origin>(Origin{step}) : nullptr;
    std::vector<int> kept(permutation.begin(), permutation.end());
    if (kept.empty() && data && step)
        kept = axesKept(type.shape, data->shape, *step);
    for (std::size_t axis = 0; axis < type.shape.dims().size(); ++axis)
        type.shape.dims()[axis].origin = axis < kept.size() && kept[axis] >= 0 ? data->shape[kept[axis]].origin : own;
    type.shape.rankOrigin = data && data->rank() == type.rank() ? data->shape.rankOrigin : own;
    type.dtypeOrigin = data && data->dtype == type.dtype ? data->dtypeOrigin : own;
    type.maker = step;
    if (leaf.holder == live::ValueType::Holder::Image)
        type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Image});
    return type;
}

void noteSighting(RecordedFlow& recorded, FlowValue& value, Sighting sighting) {
    const live::Leaf& leaf = sighting.leaf();
    value.range = recordedRangeOf(sighting);
    for (const std::optional<live::Leaf>& one : sighting.leaves) {
        if (one && one->value)
            recorded.values[one->value->id] = &value;
        if (one && one->isExact() && one->shape && one->dtype == leaf.dtype && one->dtype != DType::Variant &&
            one->shape->rank() == value.type.rank() && value.samples.size() < mostSamplesOfValue)
            value.samples.push_back(one->tensor());
    }
    const auto isFixed = [](const FlowValue* operand) { return operand->constant.has_value(); };
    const auto isAlike = [&](const Tensor& sample) { return valuesText(sample) == valuesText(value.samples[0]); };
    if (leaf.shape && leaf.shape->count() <= mostStatistics && isReal(leaf.dtype) && !value.samples.empty() &&
        !value.is({Trait::Random, OpKind::Component}) && !(leaf.value && leaf.value->requiresGradient) &&
        std::ranges::all_of(value.operands, isFixed) && std::ranges::all_of(value.samples, isAlike) &&
        !(sighting.step && sighting.step->kind == live::RecordedStep::Kind::Dataset))
        value.constant = value.samples[0];
    recorded.sightings[value.id] = std::move(sighting);
}

const FlowValue& valueFor(RecordedFlow& recorded, const live::Leaf& leaf) {
    const live::RecordedValue* value = leaf.value;
    for (const live::Id id : {value ? value->id : 0, value ? value->same : 0})
        if (const auto known = recorded.values.find(id); known != recorded.values.end())
            return *known->second;
    FlowValue& added = recorded.flow.add(OpKind::Constant, {}, typeAfter(leaf, nullptr, nullptr), nullptr);
    noteSighting(recorded, added, {.leaves = {leaf}});
    return added;
}

} // namespace shapescope::checks
