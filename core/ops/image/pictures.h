#pragma once

#include "core/tensor/selection.h"
#include "core/trace/definer.h"

// What the ops on pictures have in common.

namespace shapescope::image {

/// The sizes of one picture [height, width, channels], or of a batch of them. The rank is at least 3.
struct Layout {
    Index count;
    Index height;
    Index width;
    Index channels;

    explicit Layout(const Shape& shape)
        : count(shape.count(0, shape.rank() - 3)), height(shape[shape.rank() - 3]), width(shape[shape.rank() - 2]),
          channels(shape.back()) {}
    Index rowSize() const { return width * channels; }
    Index pictureSize() const { return height * rowSize(); }
};

/// The same pictures with another height and width.
Shape withSides(Shape shape, Index height, Index width);
/// An unknown rank becomes that of one picture.
StaticShape withSides(const StaticShape& shape, Dim height, Dim width);

/// The call's first argument: one picture or a batch, or with `mostRank` -1 any number of batches, and not empty.
Symbol picturesOf(Call& call, int mostRank = 4);
/// The kernel's side of `picturesOf`.
Layout layoutOf(const Shape& pictures, int mostRank = 4);
/// The kernel's side for an op that takes an unknown rank to be that of one picture.
int mostRankOf(const Symbol& pictures);

/// The part of each picture that starts at (top, left), with zeros where that lies outside.
void selectWindow(Selection& pictures, Index top, Index left, Index height, Index width);
Tensor window(const Tensor& pictures, Index top, Index left, Index height, Index width);
/// Mirrors the pictures for which `isChosen()`, asked in turn, is true.
Tensor mirrored(const Tensor& pictures, bool upDown, const std::function<bool()>& isChosen);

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
