#pragma once

#include "core/base/views.h"
#include "core/tensor/tensor.h"

#include <array>

// What the numbers of boxes and keypoints mean, as far as they and their images tell.

namespace shapescope {

using BoxNumbers = std::array<double, 4>;

/// In fractions of the image. A box that is turned inside out has its right before its left.
struct BoxEdges {
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;

    bool isEmpty() const { return !(right > left && bottom > top); }
    /// By more than rounding explains.
    bool isOutside() const;
};

BoxEdges edgesOf(const BoxNumbers& numbers, const BoxConvention& convention, Index height, Index width);
/// All are 0 or one negative number, as in a row that only fills a batch up, or were so before a flip or a scaling.
bool isBoxPadding(const BoxNumbers& numbers);
/// The first rows of a dense tensor whose last axis has at least four numbers, padding among them.
std::vector<BoxNumbers> boxRowsOf(const Tensor& boxes, bool hasClassFirst, Index most);
/// Rows of five numbers, of which the first is always whole and the last is not, as YOLO has them.
bool startsWithClass(std::span<const Tensor> boxes);

/// The boxes of one image, without padding. Keypoints leave the last two numbers at 0.
struct BoxSample {
    std::vector<BoxNumbers> boxes;
    Index height = 1;
    Index width = 1;
    /// uint8 [height, width, channels] at any scale, best a small one; of no items if there are none.
    Tensor pixels;
    bool channelsFirst = false;
};

/// Most numbers are small, and pixels of an image that small would be whole.
bool areFractions(std::span<const BoxSample> samples);

struct BoxGuess {
    BoxConvention convention;
    /// The samples speak clearly against every other one.
    bool isClear = false;
    /// How much the pixels inside the boxes differ from those around them, from 0 to 1.
    double contrast = 0;
};

/// The convention under which most boxes have an area, lie inside, and differ from what surrounds them. Where nothing
/// tells, it is that of TensorFlow for fractions, and otherwise that of Pascal VOC and torchvision.
BoxGuess guessBoxConvention(std::span<const BoxSample> samples);
/// x comes first, unless more keypoints lie inside the other way round.
BoxGuess guessKeypointConvention(std::span<const BoxSample> samples);

} // namespace shapescope
