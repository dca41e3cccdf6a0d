#include "core/ops/array/support.h"
#include "core/ops/image/images.h"

// Cropping and padding at a given place.

namespace shapescope::image {
namespace {

using Known = std::optional<Index>;

/// The height or the width, as far as it is known.
struct Side {
    int axis;
    Known size;
    Known offset;
    Known target;
    std::string_view name;

    std::string offsetName() const { return fmt::format("offset_{}", name); }
    std::string targetName() const { return fmt::format("target_{}", name); }
};

enum class Window { Crop, Pad, Centre };

void check(Window kind, const Side& side) {
    if (side.offset.value_or(0) < 0)
        throw Error(code::InvalidArgument, "{} cannot be {}", side.offsetName(), *side.offset)
            .blaming(valueOf(side.offsetName()));
    if (kind != Window::Pad && side.target.value_or(1) <= 0)
        throw Error(code::InvalidArgument, "{} must be at least 1, but is {}", side.targetName(), *side.target)
            .blaming(valueOf(side.targetName()));
    if (!side.size || !side.offset || !side.target)
        return;
    if (kind == Window::Crop && *side.offset + *side.target > *side.size)
        throw Error(code::CropTooLarge, "A crop of {} from {} on does not fit into the {} of {}", *side.target,
                    *side.offset, side.name, *side.size)
            .blaming(axisOf(0, side.axis))
            .blaming(valueOf(side.targetName()));
    if (kind == Window::Pad && *side.offset + *side.size > *side.target)
        throw Error(code::ShapeMismatch, "The {} of {} does not fit into {} from {} on", side.name, *side.size,
                    *side.target, *side.offset)
            .blaming(axisOf(0, side.axis))
            .blaming(valueOf(side.targetName()));
}

constexpr std::string_view sideNames[] = {"height", "width"};

Value emitWindow(Call& call, Window kind) {
    const Symbol images = imagesOf(call);
    std::vector inputs{images};
    std::array<Dim, 2> targets;
    std::vector<Side> sides;
    bool isAllKnown = true;
    for (const int i : {0, 1}) {
        const Dim size = images.shape()[i - 3];
        Side side{
            std::max(images.rank(), 3) + i - 3, size.known() ? Known(size.size) : std::nullopt, {}, {}, sideNames[i]};
        const Symbol offset =
            kind == Window::Centre ? call.constant(Tensor::scalar(0)) : call.indexTensor(side.offsetName());
        const Symbol target = call.indexTensor(side.targetName());
        call.requireRank(side.targetName(), target, 0);
        side.offset = array::constantInteger(offset);
        side.target = array::constantInteger(target);
        sides.push_back(side);
        targets[i] = array::sizeFrom(target, side.targetName());
        inputs.insert(inputs.end(), {offset, target});
        isAllKnown &= side.size && side.offset && side.target;
    }
    for (Side side : sides) {
        // TensorFlow checks tensors while building only if they leave nothing unknown.
        const auto isDeferred = [&](const std::string& name) {
            return kind == Window::Crop && !isAllKnown && !call.isEager() && call[name].is(Value::Kind::Tensor);
        };
        side.offset = isDeferred(side.offsetName()) ? std::nullopt : side.offset;
        side.target = isDeferred(side.targetName()) ? std::nullopt : side.target;
        check(kind, side);
    }
    for (const int i : {0, 1})
        if (kind == Window::Pad && !isAllKnown && call[3 + i].is(Value::Kind::Tensor) && targets[i].known())
            targets[i] = Dim::unknown("TensorFlow takes a target from a tensor only if it knows all the padding",
                                      targets[i].size, targets[i].size);
    const auto selector = [kind, mostRank = mostRankOf(images)](Selection& items, Frame& in) {
        layoutOf(items.shape(), mostRank);
        std::array<Index, 2> starts{}, sizes{};
        for (const int i : {0, 1}) {
            const int axis = items.rank() + i - 3;
            const Index size = items.dim(axis), offset = array::integerIn(in[2 * i + 1], 1 + i);
            sizes[i] = array::integerIn(in[2 * i + 2], (kind == Window::Centre ? 1 : 3) + i);
            check(kind, {axis, size, offset, sizes[i], sideNames[i]});
            starts[i] = kind == Window::Centre ? (size - sizes[i]) / 2 : kind == Window::Crop ? offset : -offset;
        }
        selectWindow(items, starts[0], starts[1], sizes[0], sizes[1]);
    };
    return call.emitSelection(inputs, array::denseLike(images, withSides(images.shape(), targets[0], targets[1])),
                              selector);
}

Index marginOf(Index size, double fraction) {
    if (!(fraction > 0 && fraction <= 1))
        throw Error(code::InvalidArgument, "central_fraction must be above 0 and at most 1, but is {}", fraction)
            .blaming(valueOf("central_fraction"));
    return static_cast<Index>((static_cast<double>(size) - static_cast<double>(size) * fraction) / 2);
}

Value centralCrop(Call& call) {
    const Symbol fraction = call.tensorLike("central_fraction", DType::Float64);
    const Tensor* known = fraction.constant();
    if (known && known->realAt() == 1)
        return call.tensor(0);
    const Symbol images = imagesOf(call);
    array::requireKnownRank(call, 0, images);
    const auto kept = [&](const Dim& side) {
        const Index margin = known ? marginOf(side.size, known->realAt()) : 0;
        return known && side.known()
                   ? Dim(side.size - 2 * margin)
                   : Dim::unknown("It is a share of a size, and one of the two is not known before running");
    };
    const StaticShape& shape = images.shape();
    return call.emitSelection(
        {images, fraction}, array::denseLike(images, withSides(shape, kept(shape[-3]), kept(shape[-2]))),
        [](Selection& items, Frame& in) {
            const Layout layout = layoutOf(items.shape());
            requireRank("central_fraction", in[1], 0);
            const Index top = marginOf(layout.height, in[1].realAt()), left = marginOf(layout.width, in[1].realAt());
            selectWindow(items, top, left, layout.height - 2 * top, layout.width - 2 * left);
        });
}

} // namespace

void defineWindows(const Definer& define) {
    constexpr auto box = "image, offset_height, offset_width, target_height, target_width";
    define.as(OpKind::Crop)
        .function("tf.image.crop_to_bounding_box", box, "Cuts a box out of an image.",
                  [](Call& call) { return emitWindow(call, Window::Crop); });
    define.as(OpKind::Pad, Trait::OnImages)
        .function("tf.image.pad_to_bounding_box", box, "Places an image on a larger field of zeros.",
                  [](Call& call) { return emitWindow(call, Window::Pad); });
    define.as(OpKind::Crop)
        .function("tf.image.resize_with_crop_or_pad tf.compat.v1.image.resize_image_with_crop_or_pad",
                  "image, target_height, target_width", "Crops or pads with zeros about the centre.",
                  [](Call& call) { return emitWindow(call, Window::Centre); });
    define.as(OpKind::Crop)
        .function("tf.image.central_crop", "image, central_fraction",
                  "Keeps that share of the height and the width about the centre.", centralCrop);
}

} // namespace shapescope::image
