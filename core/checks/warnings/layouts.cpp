#include "core/base/text.h"
#include "core/checks/warnings/warnings.h"

// Images whose pixels are read in another order than they lie in.

namespace shapescope::checks {
namespace {

/// One way to read a run of numbers as an image.
struct Layout {
    Index height = 0;
    Index width = 0;
    Index channels = 1;
    bool isPlanar = false;

    Index count() const { return height * width * channels; }
    Index at(Index y, Index x, Index c) const {
        return isPlanar ? (c * height + y) * width + x : (y * width + x) * channels + c;
    }
};

std::optional<Layout> layoutOf(const Shape& shape) {
    const int rank = shape.rank();
    const auto areSides = [&](int axis) { return axis >= 0 && shape[axis] >= 8 && shape[axis + 1] >= 8; };
    if (areSides(rank - 3) && isChannelCount(shape.back()))
        return Layout{shape[rank - 3], shape[rank - 2], shape.back(), false};
    if (rank >= 3 && areSides(rank - 2) && isChannelCount(shape[rank - 3]))
        return Layout{shape[rank - 2], shape.back(), shape[rank - 3], true};
    return std::nullopt;
}

/// The mean difference between neighbours, over a corner of the first image. In a real image it is small.
double roughness(const Tensor& pixels, const Layout& layout) {
    const Index rows = std::min<Index>(layout.height, 64) - 1;
    const Index columns = std::min<Index>(layout.width, 64) - 1;
    double sum = 0;
    for (Index y = 0; y < rows; ++y)
        for (Index x = 0; x < columns; ++x)
            for (Index c = 0; c < layout.channels; ++c) {
                const double here = pixels.realAt(layout.at(y, x, c));
                sum += std::abs(here - pixels.realAt(layout.at(y + 1, x, c))) +
                       std::abs(here - pixels.realAt(layout.at(y, x + 1, c)));
            }
    return sum / static_cast<double>(rows * columns * layout.channels);
}

/// Every sample is smoother in the other layout, and together they are clearly so.
bool readsBetter(const std::vector<Tensor>& samples, const std::function<Layout(Layout)>& other) {
    double asItIs = 0;
    double otherwise = 0;
    for (const Tensor& sample : samples) {
        const std::optional<Layout> layout = layoutOf(sample.shape());
        if (!layout || sample.size() < layout->count())
            return false;
        const double own = roughness(sample, *layout);
        const double changed = roughness(sample, other(*layout));
        if (changed > own * 1.05)
            return false;
        asItIs += own;
        otherwise += changed;
    }
    return otherwise < 0.7 * asItIs;
}

void scrambled(const Facts& facts, Warnings& warnings, const FlowValue& op) {
    const int rank = op.type.rank(), first = rank - 3;
    // Made-up numbers such as a range are smooth in more than one layout.
    const auto isMadeUp = [](const FlowValue* one) {
        return one->is({OpKind::Sequence, OpKind::Uniform, OpKind::Normal});
    };
    if (!op.data || (op.data->constant && op.inFunction) || !isReal(op.type.dtype) || rank < 3 || rank > 4 ||
        (op.data->type.rank() >= 3 &&
         op.data->type.shape.slice(op.data->type.rank() - 3) == op.type.shape.slice(first) &&
         op.type.shape.slice(first).isFull()) ||
        std::ranges::any_of(facts.historyOf(*op.data), isMadeUp))
        return;
    const std::vector<Tensor>& samples = facts.samplesOf(op);
    const std::optional<Layout> layout = samples.empty() ? std::nullopt : layoutOf(samples[0].shape());
    if (!layout)
        return;
    const bool isNumPy = !op.step->op.starts_with("tf.");
    const Operand* shape = isNumPy ? nullptr : op.step->attribute(Attr::Shape);
    const bool isWrittenOut = shape && std::ssize(shape->items) == rank && shape->items[0].span != shape->span;
    const auto sizesIn = [&](std::array<int, 3> order) {
        std::vector<std::string> sizes;
        for (int axis = 0; axis < rank; ++axis) {
            const int from = axis < first ? axis : first + order[axis - first];
            sizes.push_back(isWrittenOut   ? std::string(shape->items[from].span.text())
                            : axis < first ? "-1"
                                           : std::to_string(samples[0].dim(from)));
        }
        return "[" + joined(sizes) + "]";
    };
    if (layout->channels > 1 &&
        readsBetter(samples, [](Layout other) { return other.isPlanar = !other.isPlanar, other; })) {
        const bool isPlanar = layout->isPlanar;
        const std::string sizes = sizesIn(isPlanar ? std::array{1, 2, 0} : std::array{2, 0, 1});
        const std::string_view order =
            isPlanar ? (first ? "[0, 3, 1, 2]" : "[2, 0, 1]") : (first ? "[0, 2, 3, 1]" : "[1, 2, 0]");
        warnings
            .add(code::PixelsScrambled, op,
                 isPlanar ? "The data holds each pixel's colours side by side, but is read as colour planes, which "
                            "scrambles the image"
                          : "The data holds one colour plane after another, but is read as whole pixels, which "
                            "scrambles the image")
            .helping("reshape never moves a number; transpose does")
            .replacing("Reshape as the data lies, then transpose", op,
                       isNumPy && !op.inFunction ? fmt::format("$.reshape({}).transpose({})", sizes, order)
                                                 : fmt::format("tf.transpose(tf.reshape($, {}), {})", sizes, order));
    } else if (readsBetter(samples, [](Layout other) { return std::swap(other.height, other.width), other; })) {
        warnings.add(code::PixelsScrambled, op, "Height and width are swapped, which shears the image")
            .setting("Swap height and width", op, parameterOf(op, Attr::Shape),
                     sizesIn(layout->isPlanar ? std::array{0, 2, 1} : std::array{1, 0, 2}));
    }
}

void reversedAxes(const Facts& facts, Warnings& warnings) {
    const auto reverses = [](const FlowValue& op) {
        const std::vector<Index> order = op.integers(Attr::Permutation);
        return op.is(OpKind::Transpose) && (op.type.rank() == 3 ? order.empty() || order == std::vector<Index>{2, 1, 0}
                                                                : order == std::vector<Index>{0, 3, 2, 1});
    };
    for (const FlowValue* op : facts.values(OpKind::Transpose))
        if (op->data && reverses(*op) && facts.hasPixels(*op) && !reverses(unwrapped(*op->data)) &&
            (facts.flow.isOfPyTorch() ? *op->data : *op).type.shape[-1].is(3))
            warnings
                .add(code::PixelsScrambled, *op,
                     "All axes are reversed, so rows become columns and the image lies on its side")
                .setting("Move only the channels", *op, parameterOf(*op, Attr::Permutation),
                         op->type.rank() == 3 ? "[1, 2, 0]" : "[0, 2, 3, 1]");
}

/// An op on images takes the last three axes as height, width and channels, whatever they are.
void misreadChannels(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values(Trait::MovesPixels)) {
        if (op->is(Trait::ChannelsFirst)) {
            if (op->data && looksLikeImage(op->data->type) && isChannelCount(op->data->type.shape[-1].size) &&
                op->data->type.shape[-3].size >= 8)
                warnings.add(code::ChannelsMisread, *op,
                             fmt::format("{} has its channels last, {}, but {} takes the last two axes for its sides",
                                         labelOf(*op), op->data->type.shape.text(), spellingOf(*op->step)));
            continue;
        }
        // A random crop is told the size of every axis.
        if (!op->inFunction || !op->is(Trait::OnImages) || op->is(Trait::SharedDraw) || !op->data ||
            op->data->type.rank() < 3 || op->data->type.shape[-1].size < 8)
            continue;
        const StaticShape& shape = op->data->type.shape;
        const Axes axes(*op->data);
        if (isBatchAxis(shape[-3]))
            warnings
                .add(code::ChannelsMisread, *op,
                     fmt::format("{} is a batch of images without a channel axis, {}, so {} takes the batch for their "
                                 "height",
                                 labelOf(*op), shape.text(), spellingOf(*op->step)))
                .wrapping("Add a channel axis", *op, "$[..., tf.newaxis]");
        else if (axes.roleOf(-3) == AxisRole::Channel && shape[-2].size >= 8)
            warnings
                .add(code::ChannelsMisread, *op,
                     fmt::format("{} has its channels first, {}, but {} takes the last axis for them", labelOf(*op),
                                 shape.text(), spellingOf(*op->step)))
                .wrapping("Move the channels last", *op,
                          shape.rank() == 3 ? "tf.transpose($, [1, 2, 0])" : "tf.transpose($, [0, 2, 3, 1])");
    }
}

void blendedMasks(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values(Trait::Interpolates)) {
        // A mask may have been joined to its image, to move with it.
        const FlowValue* joined = op->data ? &unwrapped(*op->data) : nullptr;
        while (joined && joined->is({OpKind::Flip, OpKind::Rotate, OpKind::Crop}) && joined->data)
            joined = &unwrapped(*joined->data);
        FlowValues masks = !joined                      ? FlowValues()
                           : joined->is(OpKind::Concat) ? joined->operands
                                                        : FlowValues{op->data};
        std::erase_if(masks, [&](auto* one) { return facts.roleOf(*one) != Role::Mask || channelsOf(*one) > 1; });
        if (masks.empty())
            continue;
        const ValueRange& before = facts.rangeOf(*masks[0]);
        // Once rounded, what lies between two classes may well be a third.
        const FlowValue* method = op->attribute(Attr::Method);
        const bool rounds = facts.flow.isOfPyTorch() && isInteger(op->type.dtype) && before.levels > 2 && method &&
                            method->constant->stringAt() != "nearest" &&
                            (op->is(OpKind::Warp) || op->type.shape != op->data->type.shape);
        const bool blends = masks[0] == op->data ? rounds || facts.rangeOf(*op).levels > before.levels + 1
                                                 : facts.rangeOf(*op->data).isWhole && !facts.rangeOf(*op).isWhole;
        // A threshold makes two classes of what lies between two.
        const auto isThreshold = [](const FlowValue* later) { return later->is({OpKind::Compare, OpKind::Round}); };
        if (before.levels < ValueRange::mostLevels && blends &&
            !(before.levels == 2 && std::ranges::any_of(facts.formsOf(*op), isThreshold)))
            warnings
                .add(code::MaskInterpolated, *op,
                     fmt::format("{} holds class numbers from {}, and {} blends them into numbers that are no class",
                                 labelOf(*op), before.text(),
                                 op->is(OpKind::Resize) ? "resizing" : spellingOf(*op->step)))
                .setting("Resize to the nearest pixel", *op, parameterOf(*op, Attr::Method), "\"nearest\"");
    }
}

} // namespace

void checkLayouts(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values(OpKind::Reshape))
        scrambled(facts, warnings, *op);
    for (const auto check : {reversedAxes, misreadChannels, blendedMasks})
        check(facts, warnings);
}

} // namespace shapescope::checks
