#include "ui/look/images.h"

#include <QGuiApplication>
#include <QPainter>

#include <algorithm>

namespace shapescope::ui {

QImage viewOf(const Bitmap& bitmap) {
    if (!bitmap.pixels)
        return {};
    const QImage::Format format = bitmap.channels == 1   ? QImage::Format_Grayscale8
                                  : bitmap.channels == 3 ? QImage::Format_RGB888
                                                         : QImage::Format_RGBA8888;
    return {bitmap.pixels, bitmap.width, bitmap.height, qsizetype{bitmap.width} * bitmap.channels, format};
}

QImage toQImage(const DisplayImage& image) {
    return viewOf(image.bitmap()).copy();
}

QRectF paintImage(QPainter& painter, const QImage& image, const QRectF& area) {
    if (image.isNull())
        return area;
    QRectF target({}, QSizeF(image.size()).scaled(area.size(), Qt::KeepAspectRatio));
    target.moveCenter(area.center());
    const double zoom = target.width() / image.width();
    // Small images come by the hundred, and rounding their corners would take longer than all the rest.
    const bool isRounded = area.width() > 40;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing, isRounded);
    // Enlarged pixels stay square: they are the data.
    painter.setRenderHint(QPainter::SmoothPixmapTransform, zoom < 1);
    if (isRounded) {
        QBrush brush(image);
        brush.setTransform(QTransform::fromTranslate(target.x(), target.y()).scale(zoom, zoom));
        painter.setPen(QColor(128, 128, 128, 50));
        painter.setBrush(brush);
        const double radius = std::min(6.0, target.width() / 12);
        painter.drawRoundedRect(target, radius, radius);
    } else {
        painter.drawImage(target, image);
    }
    painter.restore();
    return target;
}

QPixmap squarePixmap(const QImage& image, int side) {
    const double ratio = qGuiApp->devicePixelRatio();
    QPixmap pixmap(QSize(side, side) * ratio);
    pixmap.setDevicePixelRatio(ratio);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    paintImage(painter, image, QRectF(0, 0, side, side));
    return pixmap;
}

} // namespace shapescope::ui
