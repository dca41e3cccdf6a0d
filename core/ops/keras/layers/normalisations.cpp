#include "core/ops/keras/layers/layer_call.h"

namespace shapescope::keras {
namespace {

/// The sizes of `x` along `axes`, for which the layer has weights.
StaticShape sizesAlong(const LayerCall& use, const Symbol& x, const std::vector<Index>& axes) {
    std::vector<Dim> dims;
    for (const Index axis : axes) {
        use.axis(x, axis);
        dims.push_back(use.builtSize(x, static_cast<int>(axis)));
    }
    return dims;
}

void addScaleAndCentre(Layer& layer, const StaticShape& shape) {
    if (!layer["scale"].equals(false))
        layer.addWeight("gamma", shape);
    if (!layer["center"].equals(false) && !layer["rms_scaling"].equals(true))
        layer.addWeight("beta", shape);
}

ShapeRule batchNormalisation(Call& call) {
    // The first releases took the shape of the input there.
    if (call["axis"].is(Value::Kind::Tuple) && Session::of(call).version() != KerasVersion::Three)
        throw unsupported("BatchNormalization with a tuple for its axis");
    return [axes = call.integers("axis")](const LayerCall& use) {
        const Symbol x = use.inputOfAtLeast(1, "tensors");
        const StaticShape shape = sizesAlong(use, x, axes);
        addScaleAndCentre(use.layer, shape);
        use.layer.addWeight("moving_mean", shape, false);
        use.layer.addWeight("moving_variance", shape, false);
        return use.result({x}, x.shape());
    };
}

ShapeRule layerNormalisation(Call& call, bool centres) {
    return [axes = call.integers("axis"), centres](const LayerCall& use) {
        const Symbol x = use.inputOfAtLeast(1, "tensors");
        if (!centres)
            use.layer.addWeight("scale", sizesAlong(use, x, axes));
        else if (!use.layer["scale"].equals(false) || !use.layer["center"].equals(false))
            addScaleAndCentre(use.layer, sizesAlong(use, x, axes));
        return use.result({x}, x.shape());
    };
}

ShapeRule groupNormalisation(Call& call) {
    return [groups = call.integer("groups"), axis = call.integer("axis")](const LayerCall& use) {
        const Symbol x = use.inputOfAtLeast(2, "tensors");
        const Dim channels = sizesAlong(use, x, {axis})[0];
        if (groups > 0 && channels.known() && channels.size % groups != 0)
            throw use.error(fmt::format("cannot divide the channels of {} into {} groups", x.shape().text(), groups))
                .blaming(axisOf(1, use.axis(x, axis)));
        addScaleAndCentre(use.layer, {channels});
        return use.result({x}, x.shape());
    };
}

Value unitNormalisation(const LayerCall& use) {
    const Symbol x = use.input();
    return use.result({x}, x.shape());
}

} // namespace

void defineNormalisations(const Definer& base) {
    const Definer define = base.as(OpKind::Normalisation);
    defineRule(define, "BatchNormalization experimental.SyncBatchNormalization",
               "axis=-1, momentum=0.99, epsilon=0.001, center=True, scale=True, *options",
               "Normalises each channel over the batch.", batchNormalisation);
    defineRule(define, "LayerNormalization",
               "axis=-1, epsilon=0.001, center=True, scale=True, *options, rms_scaling=False",
               "Normalises each example along the axes.", [](Call& call) { return layerNormalisation(call, true); });
    defineRule(define, "RMSNormalization", "axis=-1, epsilon=1e-06", "Divides by the root of the mean square.",
               [](Call& call) { return layerNormalisation(call, false); });
    defineRule(define, "GroupNormalization", "groups=32, axis=-1, epsilon=0.001, center=True, scale=True, *options",
               "Normalises groups of channels.", groupNormalisation);
    defineRule(define, "UnitNormalization", "axis=-1", "Scales vectors to a length of 1.",
               [](Call&) { return unitNormalisation; });
}

} // namespace shapescope::keras
