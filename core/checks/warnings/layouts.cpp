#include "core/base/text.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>
#include <cmath>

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

bool isChannels(Index size) {
    return size == 1 || size == 3 || size == 4;
}

std::optional<Layout> layoutOf(const Shape& shape) {
    const int rank = shape.rank();
    const auto areSides = [&](int axis) { return axis >= 0 && shape[axis] >= 8 && shape[axis + 1] >= 8; };
    if (areSides(rank - 3) && isChannels(shape.back()))
        return Layout{shape[rank - 3], shape[rank - 2], shape.back(), false};
    if (rank >= 3 && areSides(rank - 2) && isChannels(shape[rank - 3]))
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

void scrambled(Survey& survey, const TracedCall& call) {
    const StepPtr& step = call.step;
    const Operand* given = dataOperand(*step);
    const Operand* shape = step->op.starts_with("tf.") ? passed(*step, "shape") : nullptr;
    const TensorType& result = call.results[0].type();
    if (!given || (given->constant && step->stage != 0) || !isReal(result.dtype) || result.rank() < 3 ||
        result.rank() > 4)
        return;
    const std::vector<Tensor> samples = survey.samplesOf(call);
    const std::optional<Layout> layout = samples.empty() ? std::nullopt : layoutOf(samples[0].shape());
    // Made-up numbers such as a range are smooth in more than one layout.
    const auto isMadeUp = [](const StepPtr& maker) { return calls(maker, "range arange linspace"); };
    if (!layout || findInHistory(result, "rand random uniform normal randn randint") ||
        std::ranges::any_of(historyOf(result), isMadeUp))
        return;
    const int first = result.rank() - 3;
    const auto reordered = [&](std::array<int, 3> order) {
        std::vector<std::string> sizes;
        for (int axis = 0; axis < std::ssize(shape->items); ++axis)
            sizes.emplace_back(shape->items[axis < first ? axis : first + order[axis - first]].span.text());
        return "[" + joined(sizes) + "]";
    };
    const bool isWrittenOut = shape && std::ssize(shape->items) == result.rank() && shape->items[0].span != shape->span;
    const auto sizesIn = [&](std::array<int, 3> order) {
        const Shape& own = samples[0].shape();
        std::vector<Index> sizes(first, -1);
        for (const int axis : order)
            sizes.push_back(own[first + axis]);
        return isWrittenOut ? reordered(order) : codeOf(sizes, "-1");
    };
    const std::string source(given->span.text());
    if (layout->channels > 1 &&
        readsBetter(samples, [](Layout other) { return other.isPlanar = !other.isPlanar, other; })) {
        const bool isPlanar = layout->isPlanar;
        const std::string sizes = sizesIn(isPlanar ? std::array{1, 2, 0} : std::array{2, 0, 1});
        const std::string_view order =
            isPlanar ? (first ? "[0, 3, 1, 2]" : "[2, 0, 1]") : (first ? "[0, 2, 3, 1]" : "[1, 2, 0]");
        const std::string code = shape ? fmt::format("tf.transpose(tf.reshape({}, {}), {})", source, sizes, order)
                                       : filledIn(fmt::format("$.reshape({}).transpose({})", sizes, order), source);
        survey
            .warn(code::PixelsScrambled, step,
                  isPlanar ? "The data holds each pixel's colours side by side, but is read as colour planes, which "
                             "scrambles the image"
                           : "The data holds one colour plane after another, but is read as whole pixels, which "
                             "scrambles the image")
            .helping("reshape never moves a number; transpose does")
            .fixedBy("Reshape as the data lies, then transpose",
                     [=](Rewrite& edit) { edit.replace(step->span, code); });
    } else if (readsBetter(samples, [](Layout other) { return std::swap(other.height, other.width), other; })) {
        const std::string sizes = sizesIn(layout->isPlanar ? std::array{0, 2, 1} : std::array{1, 0, 2});
        survey.warn(code::PixelsScrambled, step, "Height and width are swapped, which shears the image")
            .fixedBy("Swap height and width", [=](Rewrite& edit) { edit.setArgument(*step, "shape", sizes); });
    }
}

void reversedAxes(Survey& survey) {
    for (const TracedCall* call : survey.calls("transpose")) {
        const TensorType& result = call->results[0].type();
        const Operand* given = dataOperand(*call->step);
        const bool reverses =
            !passed(*call->step, "perm") || integersOf(call->step->operand("perm")) == std::vector<Index>{2, 1, 0};
        if (given && reverses && result.rank() == 3 && result.shape[2].is(3) && looksLikeImage(result))
            survey
                .warn(code::PixelsScrambled, call->step,
                      "All axes are reversed, so rows become columns and the image lies on its side")
                .fixedBy("Move only the channels",
                         [step = call->step](Rewrite& edit) { edit.setArgument(*step, "perm", "[1, 2, 0]"); });
    }
}

/// The functions of tf.image take the last three axes as height, width and channels, whatever they are.
void misreadChannels(Survey& survey) {
    for (const TracedCall* call : survey.calls(
             "resize resize_images resize_with_pad resize_with_crop_or_pad central_crop flip_left_right flip_up_down "
             "random_flip_left_right random_flip_up_down rot90 pad_to_bounding_box crop_to_bounding_box")) {
        const Operand* image = dataOperand(*call->step);
        if (!image || image->type->rank() < 3 || image->type->shape[-1].size < 8 || !call->step->op.starts_with("tf."))
            continue;
        const StaticShape& shape = image->type->shape;
        const StepPtr& step = call->step;
        if (isBatchAxis(shape[-3]))
            survey
                .warn(code::ChannelsMisread, step,
                      fmt::format(
                          "{} is a batch of images without a channel axis, {}, so {} takes the batch for their height",
                          labelOf(*image), shape.text(), verbOf(*step)))
                .fixedBy("Add a channel axis", [=](Rewrite& edit) { edit.wrap(*step, *image, "$[..., tf.newaxis]"); });
        else if (isChannels(shape[-3].size) && shape[-2].size >= 8)
            survey
                .warn(code::ChannelsMisread, step,
                      fmt::format("{} has its channels first, {}, but {} takes the last axis for them", labelOf(*image),
                                  shape.text(), verbOf(*step)))
                .fixedBy("Move the channels last", [step, image, rank = shape.rank()](Rewrite& edit) {
                    edit.wrap(*step, *image,
                              rank == 3 ? "tf.transpose($, [1, 2, 0])" : "tf.transpose($, [0, 2, 3, 1])");
                });
    }
}

void blendedMasks(Survey& survey) {
    for (const TracedCall* call : survey.calls("resize resize_images resize_with_pad")) {
        const Operand* mask = dataOperand(*call->step);
        const Operand* method = call->step->operand("method");
        if (!mask || mask->type->rank() == 0 || !mask->type->shape[-1].is(1) || !method ||
            method->text.find("nearest") != std::string::npos)
            continue;
        // Class numbers are few and small, and interpolation makes numbers between them.
        const Spread before = Spread::of(survey.samplesOf(*call->step, mask));
        if (before.count >= 64 && before.isWhole && before.least >= 0 && before.most >= 2 && before.most <= 40 &&
            !Spread::of(survey.samplesOf(*call)).isWhole)
            survey
                .warn(code::MaskInterpolated, call->step,
                      fmt::format(
                          "{} holds class numbers from {}, and resizing blends them into numbers that are no class",
                          labelOf(*mask), before.text()))
                .fixedBy("Resize to the nearest pixel",
                         [step = call->step](Rewrite& edit) { edit.setArgument(*step, "method", "\"nearest\""); });
    }
}

} // namespace

void checkLayouts(Survey& survey) {
    for (const TracedCall* call : survey.calls("reshape"))
        scrambled(survey, *call);
    for (const TracedStage* source : survey.stages("from_tensor_slices"))
        for (const Operand* data : tensorOperands(*source->step))
            for (const TracedCall& call : survey.plan.trace().calls)
                if (call.step->stage == 0 && call.results.size() == 1 && calls(call.step, "reshape") &&
                    call.step == findInHistory(*data->type, "reshape"))
                    scrambled(survey, call);
    reversedAxes(survey);
    misreadChannels(survey);
    blendedMasks(survey);
}

} // namespace shapescope::checks
