#include "core/checks/warnings/mirroring.h"

#include "core/facts/boxed_images.h"

// The repair of a flip that leaves a mask or boxes behind: a map that follows the flip's own.

namespace shapescope::checks {
namespace {

constexpr Index mirroredRecordsRead = 32;

/// Of an image with the channels last, on a scale up to its brightest.
Tensor bytePixelsOf(const Tensor& image) {
    const double most = ValueRange::of(image).most, least = std::min(0.0, ValueRange::of(image).least);
    Tensor pixels = Tensor::zeros(DType::UInt8, image.shape());
    for (Index i = 0; most > least && i < image.size(); ++i)
        pixels.mutableData<std::uint8_t>()[i] =
            static_cast<std::uint8_t>(std::fmin(std::fmax((image.realAt(i) - least) / (most - least), 0), 1) * 255);
    return pixels;
}

/// From the images as they are before the flip.
BoxGuess conventionBefore(const Facts& facts, const FlowValue& flip, const FlowValue& boxes) {
    const std::vector<Tensor> images = facts.samplesOf(*flip.data, mirroredRecordsRead),
                              rows = facts.samplesOf(*boxes.data, mirroredRecordsRead);
    std::vector<BoxSample> samples;
    for (std::size_t i = 0; images.size() == rows.size() && i < images.size(); ++i) {
        if (images[i].rank() != 3 || images[i].dim(2) > 4 || !isReal(rows[i].dtype()))
            return {};
        const ImageSides sides{images[i].dim(0), images[i].dim(1)};
        for (BoxSample& sample : boxSamplesOf(std::span(&rows[i], 1), std::span(&sides, 1)))
            samples.emplace_back(std::move(sample)).pixels = bytePixelsOf(images[i]);
    }
    return guessBoxConvention(samples);
}

/// With `$` for the boxes. Empty if their convention or their image's size is not known.
std::string mirroredBoxes(const Facts& facts, const FlowValue& flip, const FlowValue& boxes, const FlowValue& image,
                          bool isAcross) {
    if (!boxes.type.isDense() || !boxes.type.shape[-1].is(4) || !boxes.data)
        return "";
    const BoxGuess guess = conventionBefore(facts, flip, boxes);
    const BoxConvention& convention = guess.convention;
    const Dim side = image.type.shape[isAcross ? 1 : 0];
    if (!guess.isClear || convention.form == BoxConvention::Form::CornerAndSize ||
        (!convention.inFractions && !side.known()))
        return "";
    const bool areCorners = convention.form == BoxConvention::Form::Corners;
    const int near = isAcross == convention.yFirst ? 1 : 0;
    std::array order{0, 1, 2, 3}, signs{1, 1, 1, 1};
    std::array<Index, 4> offsets{};
    std::swap(order[near], order[near + 2]);
    for (const int column : {near, areCorners ? near + 2 : near}) {
        signs[column] = -1;
        offsets[column] = convention.inFractions ? 1 : side.size;
    }
    return fmt::format("{} * [{}] + [{}]",
                       areCorners ? fmt::format("tf.gather($, [{}], axis=-1)", fmt::join(order, ", ")) : "$",
                       fmt::join(signs, ", "), fmt::join(offsets, ", "));
}

} // namespace

void offerToMirror(const Facts& facts, Warning warning, const FlowValue& flip, const FlowValue& partner, Role role) {
    const std::string_view spelling = spellingOf(*flip.step);
    const bool isAcross = spelling.ends_with("flip_left_right");
    if (facts.flow.isOfPyTorch() || !flip.inFunction || (!isAcross && !spelling.ends_with("flip_up_down")))
        return;
    const FlowStage& stage = facts.flow.stage(flip.stage);
    const auto isOfStage = [&](const FlowValue* one) { return one->is(OpKind::Component) && one->stage == stage.id; };
    const FlowValue *image = nullptr, *other = &partner;
    while (other && !isOfStage(other))
        other = other->data;
    // Nothing else may move the pixels, or choose whether to flip them, before they leave the stage.
    for (const FlowValue* form : facts.formsOf(flip)) {
        if (form->stage == stage.id && (form->is({OpKind::Branch, OpKind::Where, OpKind::Subscript}) ||
                                        (form->is(Trait::MovesPixels) && !form->is(OpKind::Resize))))
            return;
        image = isOfStage(form) ? form : image;
    }
    const Operand* data = flip.placeOf(flip.data);
    if (!stage.is(OpKind::Map) || !image || !other || image->type.rank() != 3 || !data ||
        !flip.step->span.contains(data->span) || (role != Role::Boxes && other->type.rank() != 3))
        return;
    const std::string mirror = isAcross ? "tf.image.flip_left_right($)" : "tf.image.flip_up_down($)";
    const ElementType& element = stage.type->element;
    std::vector<std::string> patterns(element.components.size());
    const std::string unchanged = mappingOf(element, patterns);
    patterns[other->output] = role == Role::Boxes ? mirroredBoxes(facts, flip, *other, *image, isAcross) : mirror;
    if (patterns[other->output].empty())
        return;
    const bool isRandom = flip.is(Trait::Random);
    patterns[image->output] = isRandom ? mirror : "";
    std::string code = mappingOf(element, patterns);
    if (const std::size_t body = code.find(": ") + 2; isRandom)
        code = fmt::format("{}tf.cond(tf.random.uniform([]) < 0.5, lambda: {}, lambda: {})", code.substr(0, body),
                           code.substr(body), unchanged.substr(body));
    const char* what = role == Role::Boxes ? "boxes" : "mask";
    warning.fixedBy(
        isRandom ? fmt::format("Flip the image and its {} together", what) : fmt::format("Flip the {} too", what),
        [code, isRandom, id = stage.id, call = flip.step->span, given = std::string(data->span.text())](Rewrite& edit) {
            if (isRandom)
                edit.replace(call, filledIn("$", given));
            edit.insertAfter(id, "map", {{"map_func", code}});
        });
}

} // namespace shapescope::checks
