#pragma once

#include "core/tensor/tensor.h"

#include <QImage>
#include <QString>

#include <optional>

namespace shapescope::ui {

/// How the items of one example lie, if they can be a picture.
struct PictureLayout {
    Index height = 0;
    Index width = 0;
    Index channels = 1;
    bool channelsFirst = false;

    static std::optional<PictureLayout> of(const Shape& shape);
    /// The row-major position of one value.
    Index offset(Index y, Index x, Index channel) const {
        return channelsFirst ? (channel * height + y) * width + x : (y * width + x) * channels + channel;
    }
};

/// What was done to values to put them on the screen.
enum class Scaling { None, FromUnit, FromBytes, Stretched, Decoded };

struct Picture {
    QImage image;
    Scaling scaling = Scaling::None;
    bool channelsFirst = false;

    /// "values from 0 to 1 are scaled for display"; empty if the values are shown as they are.
    QString remark() const;
};

/// The bytes of a PNG or JPEG file.
bool isEncodedPicture(std::string_view bytes);
/// The image is null unless the tensor is one picture, or the bytes of one. No side exceeds `longestSide`.
Picture pictureOf(const Tensor& tensor, int longestSide);
/// The first picture in an element, which may be a batch.
Picture firstPictureIn(const std::vector<Tensor>& components, int longestSide);
/// Fills as much of `area` as its proportions allow, with round corners, and gives the part that it filled.
QRectF paintPicture(QPainter& painter, const QImage& image, const QRectF& area);
/// A square of that side, for a label.
QPixmap thumbnail(const QImage& image, int side);

} // namespace shapescope::ui
