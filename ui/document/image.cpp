#include "ui/document/image.h"

#include <QGuiApplication>
#include <QPainter>
#include <QPixmap>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace shapescope::ui {
namespace {

/// Other numbers as bytes, by the convention that their range suggests.
Tensor asBytes(const Tensor& tensor, Scaling& scaling) {
    const Tensor real = castTo(tensor, DType::Float32);
    float least = INFINITY;
    float most = -INFINITY;
    for (const float value : real.values<float>()) {
        if (std::isfinite(value)) {
            least = std::min(least, value);
            most = std::max(most, value);
        }
    }
    // Resizing and colour jitter overshoot a little, which should not change the convention.
    if (least >= -0.01F && most <= 1.01F) {
        scaling = Scaling::FromUnit;
        least = 0;
        most = 1;
    } else if (least >= -1 && most > 16 && most <= 256) {
        scaling = Scaling::FromBytes;
        least = 0;
        most = 255;
    } else {
        scaling = Scaling::Stretched;
    }
    const float factor = most > least ? 255 / (most - least) : 0;
    Tensor bytes = Tensor::allocate(DType::UInt8, tensor.shape());
    std::ranges::transform(real.values<float>(), bytes.mutableData<uchar>(), [&](float value) {
        const float level = (value - least) * factor;
        return static_cast<uchar>(level > 0 ? std::min(level, 254.5F) + 0.5F : 0);
    });
    return bytes;
}

QImage toQImage(const uchar* values, const ImageLayout& layout) {
    const QImage::Format format = layout.channels == 1   ? QImage::Format_Grayscale8
                                  : layout.channels == 3 ? QImage::Format_RGB888
                                                         : QImage::Format_RGBA8888;
    QImage image(static_cast<int>(layout.width), static_cast<int>(layout.height), format);
    uchar* line = image.bits();
    for (int y = 0; y < image.height(); ++y, line += image.bytesPerLine()) {
        if (!layout.channelsFirst) {
            std::memcpy(line, values + layout.offset(y, 0, 0), layout.width * layout.channels);
            continue;
        }
        for (Index x = 0; x < layout.width; ++x)
            for (Index channel = 0; channel < layout.channels; ++channel)
                line[x * layout.channels + channel] = values[layout.offset(y, x, channel)];
    }
    return image;
}

} // namespace

std::optional<ImageLayout> ImageLayout::of(const Shape& shape) {
    const auto isChannels = [](Index size) { return size == 1 || size == 3 || size == 4; };
    const auto isSide = [](Index size, Index least) { return size >= least && size <= 32'000; };
    if (shape.rank() == 2 && isSide(shape[0], 8) && isSide(shape[1], 8))
        return ImageLayout{shape[0], shape[1]};
    if (shape.rank() == 3 && isChannels(shape[2]) && isSide(shape[0], 2) && isSide(shape[1], 2))
        return ImageLayout{shape[0], shape[1], shape[2]};
    if (shape.rank() == 3 && isChannels(shape[0]) && isSide(shape[1], 5) && isSide(shape[2], 5))
        return ImageLayout{shape[1], shape[2], shape[0], true};
    return {};
}

QString Image::remark() const {
    QStringList parts;
    switch (scaling) {
    case Scaling::None: break;
    case Scaling::FromUnit: parts << "values from 0 to 1 are scaled for display"; break;
    case Scaling::FromBytes: parts << "values are shown on a scale of 0 to 255"; break;
    case Scaling::Stretched: parts << "each image is rescaled from its own minimum and maximum for display"; break;
    case Scaling::Decoded: parts << "these are file bytes, decoded for display only"; break;
    }
    if (channelsFirst)
        parts << "channels come first";
    return parts.join("; ");
}

bool isEncodedImage(std::string_view bytes) {
    return bytes.starts_with("\x89PNG") || bytes.starts_with("\xFF\xD8\xFF");
}

Image imageOf(const Tensor& tensor, int longestSide) {
    Image image;
    const std::optional<ImageLayout> layout = ImageLayout::of(tensor.shape());
    if (tensor.dtype() == DType::String && tensor.rank() == 0 && isEncodedImage(tensor.stringAt())) {
        const QImage decoded = QImage::fromData(QByteArrayView(tensor.stringAt()));
        image = {decoded.convertToFormat(QImage::Format_ARGB32), Scaling::Decoded};
    } else if (layout && (isReal(tensor.dtype()) || tensor.dtype() == DType::Bool)) {
        const Tensor bytes = tensor.dtype() == DType::UInt8 ? tensor : asBytes(tensor, image.scaling);
        image.image = toQImage(bytes.data<uchar>(), *layout);
        image.channelsFirst = layout->channelsFirst;
    }
    if (const QImage full = image.image; std::max(full.width(), full.height()) > longestSide)
        image.image = full.scaled(longestSide, longestSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)
                          .convertToFormat(full.format());
    return image;
}

Image firstImageIn(const std::vector<Tensor>& components, int longestSide) {
    for (Tensor tensor : components) {
        while (tensor.rank() > 3 && tensor.dim(0) > 0)
            tensor = tensor.row(0);
        if (Image image = imageOf(tensor, longestSide); !image.image.isNull())
            return image;
    }
    return {};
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

QPixmap thumbnail(const QImage& image, int side) {
    const double ratio = qGuiApp->devicePixelRatio();
    QPixmap pixmap(QSize(side, side) * ratio);
    pixmap.setDevicePixelRatio(ratio);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    paintImage(painter, image, QRectF(0, 0, side, side));
    return pixmap;
}

} // namespace shapescope::ui
