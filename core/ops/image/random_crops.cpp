#include "core/ops/array/support.h"
#include "core/ops/image/images.h"
#include "core/ops/random/draws.h"

#include <algorithm>
#include <cmath>

namespace shapescope::image {
namespace {

void checkRanks(const StaticShape& shape, const StaticShape& size) {
    if (shape.hasRank() && size.hasRank() && shape.rank() != size.rank())
        throw Error(code::RankMismatch, "random_crop needs one size for each of the {} axes of {}, but gets {}",
                    shape.rank(), shape.text(), size.text())
            .blaming(valueOf("size"))
            .blaming(rankOf("value"));
}

std::optional<Error> misfit(const Shape& shape, const Shape& size) {
    for (int axis = 0; axis < shape.rank(); ++axis)
        if (shape[axis] >= 0 && size[axis] > shape[axis])
            return Error(code::CropTooLarge, "A crop of {} does not fit into {}", StaticShape(size).text(),
                         StaticShape(shape).text())
                .blaming(axisOf("value", axis))
                .blaming(valueOf("size"));
    return std::nullopt;
}

void cropAtRandom(Selection& value, Frame& in, Draws& draws) {
    const Shape &shape = value.shape(), size = array::shapeIn(in[1], "size");
    if (shape.rank() != size.rank())
        checkRanks(shape, size);
    if (const std::optional<Error> error = misfit(shape, size))
        throw Error(*error);
    Shape corner;
    for (int axis = 0; axis < shape.rank(); ++axis)
        corner.append(static_cast<Index>(draws.below(INT32_MAX)) % (shape[axis] - size[axis] + 1));
    value.window(corner, size);
}

Value randomCrop(Call& call) {
    const Symbol value = call.tensor("value"), size = call.tensor("size", DType::Int32);
    call.requireRank("size", size, 1);
    StaticShape shape = array::shapeFrom(call, size, "size");
    checkRanks(value.shape(), shape);
    if (!shape.hasRank() && value.shape().hasRank())
        shape = array::allDecidedBy("size", value.rank());
    if (value.shape().hasRank() && !call.isEager())
        if (const std::optional<Error> error = misfit(value.shape().sizes(), shape.sizes()))
            call.foresee(*error);
    return emitDrawnSelection(call, {value, size}, array::denseLike(value, shape), DType::Int32, cropAtRandom);
}

/// In pixels.
struct Box {
    double top, left, height, width;

    double area() const { return height * width; }
    double sharedWith(const Box& other) const {
        return std::max(0.0, std::min(top + height, other.top + other.height) - std::max(top, other.top)) *
               std::max(0.0, std::min(left + width, other.left + other.width) - std::max(left, other.left));
    }
};

struct BoxSampler {
    std::array<double, 2> aspects;
    std::array<double, 2> areas;
    Index attempts;
    bool acceptsNoBoxes;
    DType dtype;

    std::optional<Box> attempt(const Box& whole, Draws& draws) const {
        const double aspect = std::lerp(aspects[0], aspects[1], draws.unit());
        const auto heightFor = [&](double share) { return std::round(std::sqrt(share * whole.area() / aspect)); };
        const auto upTo = [&](double most) {
            return static_cast<double>(draws.below(static_cast<std::uint64_t>(most) + 1));
        };
        const double most = std::min({heightFor(areas[1]), whole.height, std::floor((whole.width + 0.4999) / aspect)});
        const double least = std::min(heightFor(areas[0]), most);
        Box box{0, 0, least + upTo(most - least), 0};
        const auto grow = [&](double rows) { box.width = std::round((box.height += rows) * aspect); };
        const auto isSmall = [&] { return box.area() < areas[0] * whole.area(); };
        const auto isLarge = [&] { return box.area() > areas[1] * whole.area(); };
        grow(0);
        grow(isSmall() ? 1 : 0);
        grow(isLarge() ? -1 : 0);
        if (isSmall() || isLarge() || box.width > whole.width || box.height > whole.height)
            return std::nullopt;
        // TensorFlow never puts a smaller box against the bottom or the right edge.
        box.top = upTo(std::max(whole.height - box.height - 1, 0.0));
        box.left = upTo(std::max(whole.width - box.width - 1, 0.0));
        return box;
    }

    void operator()(Frame& in, Draws& draws) const {
        if (in[0].shape() != Shape{3} || in[0].integerAt(0) <= 0 || in[0].integerAt(1) <= 0)
            throw Error(code::InvalidArgument, "image_size is a positive height, width and channels, not {}",
                        valuesText(in[0]))
                .blaming(valueOf(0));
        if (in[1].rank() != 3 || in[1].dim(2) != 4 || (in[1].size() == 0 && !acceptsNoBoxes))
            throw Error(code::ShapeMismatch, "bounding_boxes needs the shape [1, boxes, 4] and a box, but has {}",
                        in[1].shape().text())
                .blaming(axisOf(1, -1));
        const Box whole{0, 0, in[0].realAt(0), in[0].realAt(1)};
        std::vector<Box> objects(in[1].size() == 0 ? 1 : 0, whole);
        for (Index i = 0; i < in[1].size(); i += 4) {
            const auto at = [&](int corner) {
                return std::floor(in[1].realAt(i + corner) * (corner % 2 ? whole.width : whole.height));
            };
            objects.push_back({at(0), at(1), at(2) - at(0), at(3) - at(1)});
        }
        Box chosen = whole;
        for (Index i = 0; i < attempts; ++i) {
            const std::optional<Box> box = attempt(whole, draws);
            const auto isCovered = [&](const Box& object) {
                return object.area() >= 1 && box->sharedWith(object) >= in[2].realAt() * object.area();
            };
            if (box && std::ranges::any_of(objects, isCovered)) {
                chosen = *box;
                break;
            }
        }
        in.set(0, castTo(Tensor::vector<double>({chosen.top, chosen.left, 0}), dtype));
        in.set(1, castTo(Tensor::vector<double>({chosen.height, chosen.width, -1}), dtype));
        const Tensor corners = Tensor::vector<double>({chosen.top / whole.height, chosen.left / whole.width,
                                                       (chosen.top + chosen.height) / whole.height,
                                                       (chosen.left + chosen.width) / whole.width});
        in.set(2, castTo(corners, DType::Float32).reshaped({1, 1, 4}));
    }
};

std::array<double, 2> rangeOf(Call& call, const char* parameter, std::array<double, 2> otherwise) {
    if (!call.has(parameter))
        return otherwise;
    const Tensor range = toTensor(call[parameter], {DType::Float64});
    if (range.size() != 2 || !(range.realAt(0) > 0 && range.realAt(1) > 0))
        throw Error(code::InvalidArgument, "{} is two positive numbers, not {}", parameter, valuesText(range))
            .blaming(valueOf(parameter));
    return {range.realAt(0), range.realAt(1)};
}

Value sampleBox(Call& call) {
    const Symbol size = call.indexTensor("image_size"), boxes = call.tensor("bounding_boxes", DType::Float32);
    const Symbol covered = call.tensor("min_object_covered", DType::Float32);
    call.requireRank("image_size", size, 1);
    call.requireRank("bounding_boxes", boxes, 3);
    call.requireRank("min_object_covered", covered, 0);
    if (!size.shape().admits({3}))
        throw Error(code::ShapeMismatch, "image_size needs 3 sizes, but has {}", size.shape()[0].size)
            .blaming(axisOf("image_size", 0));
    const BoxSampler sampler{rangeOf(call, "aspect_ratio_range", {0.75, 1.33}), rangeOf(call, "area_range", {0.05, 1}),
                             call.optionalInteger("max_attempts").value_or(100),
                             call.flag("use_image_if_no_bounding_boxes"), size.dtype()};
    const auto all = emitDrawingMany(call, {size, boxes, covered},
                                     {{size.dtype(), {3}}, {size.dtype(), {3}}, {DType::Float32, {1, 1, 4}}}, sampler);
    return Value::tuple({all[0], all[1], all[2]}, {"begin", "size", "bboxes"});
}

} // namespace

void defineRandomCrops(const Definer& define) {
    constexpr auto cropHelp = "Cuts a part of that size from a random place.";
    define.as(OpKind::Crop, {Trait::Random, Trait::SharedDraw})
        .function("tf.image.random_crop tf.compat.v1.random_crop", "value, size, seed=None, name=None", cropHelp,
                  randomCrop);
    define.as(OpKind::Crop, {Trait::Random, Trait::Stateless, Trait::SharedDraw})
        .function("tf.image.stateless_random_crop", "value, size, seed, name=None", cropHelp, randomCrop);
    constexpr auto boxHelp = "A random box that covers enough of an object, as the begin and size of a slice.";
    constexpr auto limits = "min_object_covered=0.1, aspect_ratio_range=None, area_range=None, max_attempts=None, "
                            "use_image_if_no_bounding_boxes=None, name=None";
    define.as(OpKind::Draw)
        .function("tf.image.sample_distorted_bounding_box",
                  fmt::format("image_size, bounding_boxes, seed=None, {}", limits), boxHelp, sampleBox);
    define.as(OpKind::Draw, Trait::Stateless)
        .function("tf.image.stateless_sample_distorted_bounding_box",
                  fmt::format("image_size, bounding_boxes, seed, {}", limits), boxHelp, sampleBox);
}

} // namespace shapescope::image
