#include "core/facts/extent.h"

#include <algorithm>

namespace shapescope {
namespace {

// What is read of each source. docs/limits.md states them.
constexpr Index recordsWithoutImages = 2'000;
constexpr Index recordsWithImages = 64;

void include(std::optional<Extent>& extent, const Tensor& tensor) {
    for (Index i = 0; isReal(tensor.dtype()) && i < tensor.size(); ++i)
        if (const double item = tensor.realAt(i); std::isfinite(item))
            extent = extent ? Extent{std::min(extent->least, item), std::max(extent->most, item)} : Extent{item, item};
}

/// Every number of its data is among its own.
bool keepsEveryNumber(const Facts& facts, const FlowValue& value) {
    using enum OpKind;
    if (!value.is(Component))
        return value.is({Identity, AssertShape, Reshape, ExpandDims, Squeeze, Transpose}) ||
               (value.is(Cast) && value.data && itemSize(value.type.dtype) >= 4);
    const FlowStage& stage = facts.flow.stage(value.stage);
    return !stage.input() || stage.is({Trait::OneToOne, Shuffle, Repeat, Unbatch}) ||
           (stage.is(Trait::Batches) && stage.number(Attr::DropRemainder) != 1.0);
}

} // namespace

std::optional<Extent> extentOf(const Facts& facts, const FlowValue& value) {
    std::optional<Extent> extent;
    const FlowValue* form = &value;
    const FlowValue* component = nullptr;
    for (; !form->constant && form->data && keepsEveryNumber(facts, *form); form = form->data)
        component = !component && form->is(OpKind::Component) ? form : component;
    component = !component && form->is(OpKind::Component) ? form : component;
    if (form->constant) {
        include(extent, *form->constant);
        return extent ? std::optional(Extent{extent->least, extent->most, true}) : std::nullopt;
    }
    const FlowStage* stage = component ? &facts.flow.stage(component->stage) : value.feed ? value.feed->stage : nullptr;
    if (!stage || !stage->isBuilt || !facts.hasSamples() || (!component && !facts.flow.replay))
        return std::nullopt;
    const auto hasImages = [&](const FlowStage* one) {
        return std::ranges::any_of(one->components, [&](const FlowValue* part) { return facts.hasPixels(*part); });
    };
    const Dataflow::ValueReplay replay = component ? nullptr : facts.flow.replay(value);
    bool isComplete = true;
    const bool hasEnded =
        facts.read(*stage, std::ranges::any_of(stage->lane(), hasImages) ? recordsWithImages : recordsWithoutImages,
                   [&](const Element& element) {
                       const std::optional<Tensor> seen = component ? element.components[component->output]
                                                          : replay  ? replay(element.components)
                                                                    : std::nullopt;
                       isComplete &= seen.has_value();
                       if (seen)
                           include(extent, *seen);
                   });
    return extent ? std::optional(Extent{extent->least, extent->most, hasEnded && isComplete}) : std::nullopt;
}

} // namespace shapescope
