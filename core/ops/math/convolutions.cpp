#include "core/base/text.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/shape_only.h"
#include "core/ops/image/convolving.h"
#include "core/ops/math/math_ops.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/version1.h"

// Convolution and pooling. Only convolutions over two axes have values.

namespace shapescope::math {
namespace {

/// One number for each spatial axis, from one for all, one each, or one for every axis of the input.
std::vector<Index> perAxis(Call& call, const ParameterRef& parameter, int axes) {
    const std::vector<Index> given = call.has(parameter) ? call.integers(parameter) : std::vector<Index>{1};
    const auto count = static_cast<int>(given.size());
    if ((count != 1 && count != axes && count != axes + 2) || std::ranges::min(given) < 1)
        throw Error(code::InvalidArgument, "{} needs 1, {} or {} positive numbers", call.argument(parameter).keyword,
                    axes, axes + 2)
            .blaming(valueOf(parameter));
    if (count == axes + 2 && (given.front() != 1 || given.back() != 1))
        throw unsupported("a window or a stride across examples or channels");
    const auto first = given.begin() + (count == axes + 2);
    return count == 1 ? std::vector(axes, given[0]) : std::vector(first, first + axes);
}

void requireChannelsLast(const Call& call) {
    if (call.has("data_format") && !call.text("data_format").ends_with('C'))
        throw unsupported("a data_format with the channels first");
}

/// The input's shape after a window has slid over it, with `channels` last.
StaticShape slid(Call& call, const Symbol& input, const std::vector<Index>& window, const Dim& channels) {
    const auto axes = static_cast<int>(window.size());
    if (!call["padding"].isText())
        throw unsupported("explicit padding");
    const std::string padding = call.text("padding");
    if (padding != "SAME" && padding != "VALID")
        throw Error(code::InvalidArgument, "padding is 'SAME' or 'VALID', not '{}'", padding)
            .blaming(valueOf("padding"));
    const std::vector<Index> strides = perAxis(call, 2, axes);
    std::vector dims{input.shape()[0]};
    for (int axis = 0; axis < axes; ++axis) {
        const Dim size = input.shape()[axis + 1];
        const Index reach = padding == "SAME" ? 1 : window[axis];
        if (size.known() && reach > size.size)
            throw Error(code::NegativeSize, "A window of {} does not fit into an axis of {}", reach, size.size)
                .blaming(axisOf(0, axis + 1));
        dims.push_back(reach == 1 && strides[axis] == 1 ? size
                       : size.known() && reach > 0      ? Dim((size.size - reach + strides[axis]) / strides[axis])
                                                        : Dim());
    }
    dims.push_back(channels);
    return dims;
}

Error wrongDepth(Index given, Index taken, int axes) {
    return Error(code::ShapeMismatch, "The input has {} channels, but the filters are for {}", given, taken)
        .blaming(axisOf(0, axes + 1))
        .blaming(axisOf(1, axes));
}

struct Convolution {
    std::vector<Index> strides;
    std::vector<Index> dilations;
    bool pads;
    bool isDepthwise;

    Tensor operator()(Frame& in) const {
        requireRank(0, in[0], 4);
        requireRank(1, in[1], 4);
        const Index depth = in[0].dim(3), taken = in[1].dim(2);
        if (depth != taken)
            throw depth % std::max<Index>(taken, 1) == 0 && !isDepthwise ? unsupported("a convolution in groups")
                                                                         : wrongDepth(depth, taken, 2);
        return image::convolved(in[0], in[1], {in[1].shape().slice(0, 2), Shape(strides), Shape(dilations), pads},
                                isDepthwise);
    }
};

Value convolve(Call& call, int axes, bool isDepthwise) {
    requireChannelsLast(call);
    const auto [input, filters] = call.matchedTensors(0, 1);
    dtypes::wideNumbers.require(call, 0, input);
    call.requireRank(0, input, axes + 2);
    call.requireRank(1, filters, axes + 2);
    const Dim given = input.shape()[-1], taken = filters.shape()[-2], made = filters.shape()[-1];
    if (given.size > 0 && taken.size > 0 && given.size != taken.size) {
        // TensorFlow 2 convolves in groups, if the channels and the filters can be shared out among them.
        const bool hasGroups = !isDepthwise && !call.tracer().interpreter().version1().isOriginal() &&
                               given.size % taken.size == 0 &&
                               (!made.known() || made.size % (given.size / taken.size) == 0);
        if (!hasGroups)
            throw wrongDepth(given.size, taken.size, axes);
    }
    std::vector<Index> window = perAxis(call, "dilations", axes);
    for (int axis = 0; axis < axes; ++axis)
        window[axis] = filters.shape()[axis].known() ? (filters.shape()[axis].size - 1) * window[axis] + 1 : -1;
    const Index depth = std::max(given.size, taken.size);
    const Dim channels = !isDepthwise ? made : depth >= 0 && made.known() ? depth * made.size : -1;
    const TensorType type{input.dtype(), slid(call, input, window, channels)};
    if (axes != 2)
        return emitShapeOnly(call, {input, filters}, type);
    return call.emit(
        {input, filters}, type,
        Convolution{perAxis(call, 2, 2), perAxis(call, "dilations", 2), call["padding"].equals("SAME"), isDepthwise});
}

Value pool(Call& call, int axes) {
    requireChannelsLast(call);
    const Symbol input = dtypes::reals.tensor(call, 0);
    // In TensorFlow 2, max_pool and avg_pool take any number of axes.
    if (isAmong(call.site().name.text(), "max_pool avg_pool") && !call.site().viaVersion1 &&
        (input.rank() == 3 || input.rank() == 5))
        axes = input.rank() - 2;
    call.requireRank(0, input, axes + 2);
    return emitShapeOnly(call, {input},
                         {input.dtype(), slid(call, input, perAxis(call, "ksize", axes), input.shape()[-1])});
}

} // namespace

void defineConvolutions(const Definer& define) {
    constexpr auto rest = "padding, data_format=None, dilations=None, name=None";
    for (const int axes : {1, 2, 3}) {
        define.as(OpKind::Convolution)
            .function(fmt::format("tf.nn.conv{}d", axes),
                      fmt::format("input, filters, {}, {}", axes == 1 ? "stride" : "strides", rest),
                      axes == 2 ? "A convolution." : "A convolution (shape only).",
                      [axes](Call& call) { return convolve(call, axes, false); });
        define.as(OpKind::Pooling)
            .function(fmt::format("tf.nn.max_pool{0}d tf.nn.avg_pool{0}d{1}", axes,
                                  axes == 2 ? " tf.nn.max_pool tf.nn.avg_pool" : ""),
                      "input, ksize, strides, padding, data_format=None, name=None",
                      "The largest or the mean of each window (shape only).",
                      [axes](Call& call) { return pool(call, axes); });
    }
    define.function("tf.nn.depthwise_conv2d", fmt::format("input, filter, strides, {}", rest),
                    "A convolution of each channel apart.", [](Call& call) { return convolve(call, 2, true); });
}

} // namespace shapescope::math
