#pragma once

#include "core/inspect/display_image.h"

#include <QImage>
#include <QPixmap>

namespace shapescope::ui {

/// Over the bitmap's own memory, and valid while that is.
QImage viewOf(const Bitmap& bitmap);
/// Null where there is no image.
QImage toQImage(const DisplayImage& image);
/// Fills as much of `area` as its proportions allow, with round corners, and gives the part that it filled.
QRectF paintImage(QPainter& painter, const QImage& image, const QRectF& area);
/// A square of that side, for a label.
QPixmap squarePixmap(const QImage& image, int side);

} // namespace shapescope::ui
