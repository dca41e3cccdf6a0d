#include "core/ops/image/images.h"

#include "core/tensor/loops.h"

#include <algorithm>

namespace shapescope::image {
namespace {

void refuseEmpty(const Shape& sizes) {
    for (int axis = std::max(sizes.rank() - 3, 0); axis < sizes.rank(); ++axis)
        if (sizes[axis] == 0)
            throw Error(code::EmptyInput, "An image cannot have the empty shape {}", StaticShape(sizes).text())
                .blaming(axisOf(0, axis));
}

} // namespace

Shape withSides(Shape shape, Index height, Index width) {
    shape[shape.rank() - 3] = height;
    shape[shape.rank() - 2] = width;
    return shape;
}

StaticShape withSides(const StaticShape& shape, Dim height, Dim width) {
    const StaticShape ranked = shape.hasRank() ? shape : StaticShape::ofRank(3);
    return ranked.replaced(ranked.rank() - 3, std::move(height)).replaced(ranked.rank() - 2, std::move(width));
}

Symbol imagesOf(Call& call, int mostRank) {
    Symbol images = call.tensor(0);
    try {
        call.requireRank(0, images, 3, mostRank);
    } catch (Error& error) {
        if (images.rank() == 2)
            error.help = "A grey image needs an axis for its one channel too: image[..., tf.newaxis]";
        throw;
    }
    if (images.shape().hasRank())
        refuseEmpty(images.shape().sizes());
    return images;
}

Layout layoutOf(const Shape& images, int mostRank) {
    if (images.rank() < 3 || (mostRank > 0 && images.rank() > mostRank))
        throw Error(code::RankMismatch, "An image needs the axes [height, width, channels], but has the shape {}",
                    images.text())
            .blaming(rankOf(0));
    refuseEmpty(images);
    return Layout(images);
}

int mostRankOf(const Symbol& images) {
    return images.shape().hasRank() ? 4 : 3;
}

void selectWindow(Selection& images, Index top, Index left, Index height, Index width) {
    Shape origin;
    while (origin.rank() < images.rank())
        origin.append(0);
    images.window(withSides(origin, top, left), withSides(images.shape(), height, width));
}

Tensor window(const Tensor& images, Index top, Index left, Index height, Index width) {
    Selection selection(images);
    selectWindow(selection, top, left, height, width);
    return selection.take();
}

Tensor mirrored(const Tensor& images, bool upDown, const std::function<bool()>& isChosen) {
    const Layout layout(images.shape());
    if (layout.count == 1 && !isChosen())
        return images;
    const Index row = layout.rowSize(), size = layout.imageSize();
    Loops loops;
    loops.add(layout.height, upDown ? -row : row, row);
    loops.add(layout.width, upDown ? layout.channels : -layout.channels, layout.channels);
    loops.add(layout.channels, 1, 1);
    const Index corner = upDown ? size - row : row - layout.channels;
    Tensor result = Tensor::allocate(images.dtype(), images.shape());
    for (Index i = 0; i < layout.count; ++i) {
        if (layout.count == 1 || isChosen())
            loops.copy(result, i * size, images, i * size + corner);
        else
            copyItems(result, i * size, images, i * size, size);
    }
    return result;
}

void defineRandom(const Definer& define, std::string_view name, std::string_view parameters, std::string_view help,
                  const TraceFunction& trace) {
    define.with(Trait::Random)
        .function(fmt::format("tf.image.random_{}", name), fmt::format("{}, seed=None", parameters), help, trace);
    define.with({Trait::Random, Trait::Stateless})
        .function(fmt::format("tf.image.stateless_random_{}", name), fmt::format("{}, seed", parameters), help, trace);
}

} // namespace shapescope::image
