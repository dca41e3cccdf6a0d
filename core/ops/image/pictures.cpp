#include "core/ops/image/pictures.h"

#include "core/tensor/loops.h"

#include <algorithm>

namespace shapescope::image {
namespace {

void refuseEmpty(const Shape& sizes) {
    for (int axis = std::max(sizes.rank() - 3, 0); axis < sizes.rank(); ++axis)
        if (sizes[axis] == 0)
            throw Error(code::EmptyInput, "A picture cannot have the empty shape {}", StaticShape(sizes).text())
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

Symbol picturesOf(Call& call, int mostRank) {
    Symbol pictures = call.tensor(0);
    try {
        call.requireRank(0, pictures, 3, mostRank);
    } catch (Error& error) {
        if (pictures.rank() == 2)
            error.help = "A grey picture needs an axis for its one channel too: image[..., tf.newaxis]";
        throw;
    }
    if (pictures.shape().hasRank())
        refuseEmpty(pictures.shape().sizes());
    return pictures;
}

Layout layoutOf(const Shape& pictures, int mostRank) {
    if (pictures.rank() < 3 || (mostRank > 0 && pictures.rank() > mostRank))
        throw Error(code::RankMismatch, "A picture needs the axes [height, width, channels], but has the shape {}",
                    pictures.text())
            .blaming(rankOf(0));
    refuseEmpty(pictures);
    return Layout(pictures);
}

int mostRankOf(const Symbol& pictures) {
    return pictures.shape().hasRank() ? 4 : 3;
}

void selectWindow(Selection& pictures, Index top, Index left, Index height, Index width) {
    Shape origin;
    while (origin.rank() < pictures.rank())
        origin.append(0);
    pictures.window(withSides(origin, top, left), withSides(pictures.shape(), height, width));
}

Tensor window(const Tensor& pictures, Index top, Index left, Index height, Index width) {
    Selection selection(pictures);
    selectWindow(selection, top, left, height, width);
    return selection.take();
}

Tensor mirrored(const Tensor& pictures, bool upDown, const std::function<bool()>& isChosen) {
    const Layout layout(pictures.shape());
    if (layout.count == 1 && !isChosen())
        return pictures;
    const Index row = layout.rowSize(), size = layout.pictureSize();
    Loops loops;
    loops.add(layout.height, upDown ? -row : row, row);
    loops.add(layout.width, upDown ? layout.channels : -layout.channels, layout.channels);
    loops.add(layout.channels, 1, 1);
    const Index corner = upDown ? size - row : row - layout.channels;
    Tensor result = Tensor::allocate(pictures.dtype(), pictures.shape());
    for (Index i = 0; i < layout.count; ++i) {
        if (layout.count == 1 || isChosen())
            loops.copy(result, i * size, pictures, i * size + corner);
        else
            copyItems(result, i * size, pictures, i * size, size);
    }
    return result;
}

void defineRandom(const Definer& define, std::string_view name, std::string_view parameters, std::string_view help,
                  const TraceFunction& trace) {
    define.function(fmt::format("tf.image.random_{}", name), fmt::format("{}, seed=None", parameters), help, trace);
    define.function(fmt::format("tf.image.stateless_random_{}", name), fmt::format("{}, seed", parameters), help,
                    trace);
}

} // namespace shapescope::image
