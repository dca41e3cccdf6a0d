#include "core/ops/keras/layers/layer_call.h"

#include <algorithm>

namespace shapescope::keras {
namespace {

StaticShape kernelShape(const Window& window, const Dim& inputs, const Dim& outputs) {
    return StaticShape(std::vector<Dim>(window.sizes.begin(), window.sizes.end())) + StaticShape{inputs, outputs};
}

Value withChannels(const LayerCall& use, const Symbol& x, const StaticShape& shape, const Layout& layout,
                   const Dim& channels) {
    use.addBias({channels});
    return use.activated(use.result({x}, shape.replaced(use.axis(x, layout.channelAxis()), channels)));
}

void requireStrideOrDilation(const Call& call, const Window& window) {
    if (std::ranges::max(window.strides) > 1 && std::ranges::max(window.dilations) > 1 &&
        Session::of(call).version() == KerasVersion::Three)
        throw Error(code::ModelSetup, "{} cannot have both strides and a dilation_rate above 1", call.title())
            .blaming(valueOf("strides"));
}

ShapeRule convolution(Call& call, int rank) {
    requireActivation(call);
    const Window window = kernelOf(call, rank);
    requireStrideOrDilation(call, window);
    const Dim filters = countOf(call, "filters");
    const Index groups = sizesOf(call, "groups", 1)[0];
    if (filters.known() && filters.size % groups != 0)
        throw Error(code::ModelSetup, "{} cannot divide {} filters into {} groups", call.title(), filters.size, groups)
            .blaming(valueOf("groups"));
    return [=](const LayerCall& use) {
        const Layout& layout = window.layout;
        const bool takesMoreAxes =
            Session::of(use.call).version() == KerasVersion::Two && use.input().rank() > rank + 2;
        const Symbol x = takesMoreAxes ? use.input() : layout.inputOf(use);
        const Dim channels = use.builtSize(x, layout.channelAxis());
        if (channels.known() && channels.size % groups != 0)
            throw use.error(fmt::format("cannot divide the channels of {} into {} groups", x.shape().text(), groups))
                .blaming(axisOf(1, use.axis(x, layout.channelAxis())));
        const StaticShape shape = window.slidOver(use, x);
        const Dim inGroup = resized(channels, [&](Index size) { return size / groups; });
        use.layer.addWeight("kernel", kernelShape(window, inGroup, filters));
        return withChannels(use, x, shape, layout, filters);
    };
}

/// With `filters`, a pointwise convolution follows.
ShapeRule depthwise(Call& call, int rank, std::optional<Dim> filters) {
    requireActivation(call);
    return [window = kernelOf(call, rank), multiplier = sizesOf(call, "depth_multiplier", 1)[0],
            filters](const LayerCall& use) {
        const Symbol x = window.layout.inputOf(use);
        const Dim channels = use.builtSize(x, window.layout.channelAxis());
        const Dim spread = resized(channels, [&](Index size) { return size * multiplier; });
        const StaticShape shape = window.slidOver(use, x);
        use.layer.addWeight("depthwise_kernel", kernelShape(window, channels, multiplier));
        if (filters)
            use.layer.addWeight("pointwise_kernel", {spread, *filters});
        return withChannels(use, x, shape, window.layout, filters.value_or(spread));
    };
}

ShapeRule transposed(Call& call, int rank) {
    requireActivation(call);
    return [window = kernelOf(call, rank), filters = countOf(call, "filters"),
            extra = call.has("output_padding") ? sizesOf(call, "output_padding", rank, 0)
                                               : std::vector<Index>()](const LayerCall& use) {
        const Symbol x = window.layout.inputOf(use);
        StaticShape shape = x.shape();
        for (int i = 0; i < window.layout.rank; ++i) {
            const Index extent = (window.sizes[i] - 1) * window.dilations[i] + 1, stride = window.strides[i];
            Dim& dim = shape.dims()[use.axis(x, window.layout.spatialAxis(i))];
            dim = resized(dim, [&](Index size) {
                if (!extra.empty())
                    return (size - 1) * stride + (window.isPadded ? extent % 2 : extent) + extra[i];
                return size * stride + (window.isPadded ? 0 : std::max<Index>(extent - stride, 0));
            });
        }
        use.layer.addWeight("kernel", kernelShape(window, filters, use.builtSize(x, window.layout.channelAxis())));
        return withChannels(use, x, shape, window.layout, filters);
    };
}

ShapeRule locallyConnected(Call& call, int rank) {
    requireActivation(call);
    return [window = kernelOf(call, rank), filters = countOf(call, "filters")](const LayerCall& use) {
        const Symbol x = window.layout.inputOf(use);
        const int axis = use.axis(x, window.layout.channelAxis());
        const StaticShape shape = window.slidOver(use, x), places = shape.removed(axis).slice(1);
        use.layer.addWeight("kernel", places + kernelShape(window, use.builtSize(x, axis), filters));
        use.addBias(places + StaticShape{filters});
        return use.activated(use.result({x}, shape.replaced(axis, filters)));
    };
}

} // namespace

void defineConvolutions(const Definer& base) {
    const Definer define = base.as(OpKind::Convolution);
    const auto taking = [](std::string_view own) {
        return fmt::format("{}, activation=None, use_bias=True, *options", own);
    };
    const std::string start = "filters, kernel_size, strides=1, padding='valid', ";
    for (const int rank : {1, 2, 3}) {
        defineRule(define, fmt::format("Conv{0}D Convolution{0}D AtrousConvolution{0}D", rank),
                   taking(start + "data_format=None, dilation_rate=1, groups=1"), "Slides kernels over its input.",
                   [rank](Call& call) { return convolution(call, rank); });
        defineRule(define, fmt::format("Conv{0}DTranspose Convolution{0}DTranspose", rank),
                   taking(start + "output_padding=None, data_format=None, dilation_rate=1"),
                   "A convolution that enlarges its input.", [rank](Call& call) { return transposed(call, rank); });
    }
    for (const int rank : {1, 2}) {
        defineRule(define, fmt::format("DepthwiseConv{}D", rank),
                   taking("kernel_size, strides=1, padding='valid', depth_multiplier=1, data_format=None") +
                       ", dilation_rate=1",
                   "A convolution of each channel by itself.",
                   [rank](Call& call) { return depthwise(call, rank, {}); });
        defineRule(define, fmt::format("SeparableConv{0}D SeparableConvolution{0}D", rank),
                   taking(start + "data_format=None, dilation_rate=1, depth_multiplier=1"),
                   "A depthwise convolution, and then a pointwise one.",
                   [rank](Call& call) { return depthwise(call, rank, countOf(call, "filters")); });
        defineRule(define, fmt::format("LocallyConnected{}D", rank),
                   taking(start + "data_format=None") + ", dilation_rate=1",
                   "A convolution of Keras 2 with a kernel for each place.",
                   [rank](Call& call) { return locallyConnected(call, rank); });
    }
}

} // namespace shapescope::keras
