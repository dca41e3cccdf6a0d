#pragma once

#include "core/tensor/selection.h"
#include "core/trace/definer.h"

// What the ops on images have in common.

namespace shapescope::image {

/// The sizes of one image [height, width, channels], or of a batch of them. The rank is at least 3.
struct Layout {
    Index count;
    Index height;
    Index width;
    Index channels;

    explicit Layout(const Shape& shape)
        : count(shape.count(0, shape.rank() - 3)), height(shape[shape.rank() - 3]), width(shape[shape.rank() - 2]),
          channels(shape.back()) {}
    Index rowSize() const { return width * channels; }
    Index imageSize() const { return height * rowSize(); }
};

/// The same images with another height and width.
Shape withSides(Shape shape, Index height, Index width);
/// An unknown rank becomes that of one image.
StaticShape withSides(const StaticShape& shape, Dim height, Dim width);

/// The call's first argument: one image or a batch, or with `mostRank` -1 any number of batches, and not empty.
Symbol imagesOf(Call& call, int mostRank = 4);
/// The kernel's side of `imagesOf`.
Layout layoutOf(const Shape& images, int mostRank = 4);
/// The kernel's side for an op that takes an unknown rank to be that of one image.
int mostRankOf(const Symbol& images);

/// The part of each image that starts at (top, left), with zeros where that lies outside.
void selectWindow(Selection& images, Index top, Index left, Index height, Index width);
Tensor window(const Tensor& images, Index top, Index left, Index height, Index width);
/// Mirrors the images for which `isChosen()`, asked in turn, is true.
Tensor mirrored(const Tensor& images, bool upDown, const std::function<bool()>& isChosen);

void defineCodecs(const Definer& define);
void defineResizing(const Definer& define);
void defineWindows(const Definer& define);
void defineRandomCrops(const Definer& define);
void defineTurning(const Definer& define);
void defineLevels(const Definer& define);
void defineColours(const Definer& define);

/// Registers "tf.image.random_X" with `seed=None` and "tf.image.stateless_random_X" with a required seed.
void defineRandom(const Definer& define, std::string_view name, std::string_view parameters, std::string_view help,
                  const TraceFunction& trace);

} // namespace shapescope::image
