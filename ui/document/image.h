#pragma once

#include "core/tensor/tensor.h"

#include <QImage>
#include <QString>

#include <optional>

namespace shapescope::ui {

/// How the items of one example lie, if they can be an image.
struct ImageLayout {
    Index height = 0;
    Index width = 0;
    Index channels = 1;
    bool channelsFirst = false;

    static std::optional<ImageLayout> of(const Shape& shape);
    /// The row-major position of one value.
    Index offset(Index y, Index x, Index channel) const {
        return channelsFirst ? (channel * height + y) * width + x : (y * width + x) * channels + channel;
    }
};

/// What was done to values to put them on the screen.
enum class Scaling { None, FromUnit, FromBytes, Stretched, Decoded };

struct Image {
    QImage image;
    Scaling scaling = Scaling::None;
    bool channelsFirst = false;

    /// "values from 0 to 1 are scaled for display"; empty if the values are shown as they are.
    QString remark() const;
};

/// The bytes of a PNG or JPEG file.
bool isEncodedImage(std::string_view bytes);
/// The image is null unless the tensor is one image, or the bytes of one. No side exceeds `longestSide`.
Image imageOf(const Tensor& tensor, int longestSide);
/// The first image in an element, which may be a batch.
Image firstImageIn(const std::vector<Tensor>& components, int longestSide);
/// Fills as much of `area` as its proportions allow, with round corners, and gives the part that it filled.
QRectF paintImage(QPainter& painter, const QImage& image, const QRectF& area);
/// A square of that side, for a label.
QPixmap thumbnail(const QImage& image, int side);

} // namespace shapescope::ui
