#include "ui/views/images/pixel_view.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QKeyEvent>
#include <QPainter>

#include <algorithm>

namespace shapescope::ui {

PixelView::PixelView() {
    setAccessibleName("Pixel values");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::CrossCursor);
}

void PixelView::setTensor(const Tensor& tensor) {
    const QSize before = m_image.size();
    m_tensor = tensor;
    m_image = toQImage(displayImage(tensor));
    probe(m_image.size() == before ? m_probe : m_image.rect().center());
}

QRectF PixelView::half(int which) const {
    constexpr double gap = 16;
    const double side = std::max(1.0, std::min<double>((width() - gap) / 2, height() - px(26)));
    return {(width() - gap) / 2 - side + which * (side + gap), (height() - px(26) - side) / 2, side, side};
}

QRectF PixelView::imageArea() const {
    QRectF area({}, QSizeF(m_image.size()).scaled(half(0).size(), Qt::KeepAspectRatio));
    area.moveCenter(half(0).center());
    return area;
}

QPoint PixelView::pointOn(const QPoint& pixel) const {
    const QRectF area = imageArea();
    return (area.topLeft() + (QPointF(pixel) + QPointF(0.5, 0.5)) * area.width() / m_image.width()).toPoint();
}

QRect PixelView::magnified() const {
    const int across = std::max(1, static_cast<int>(half(1).width()) / px(54));
    const QSize size = QSize(across, across).boundedTo(m_image.size());
    return {QPoint(std::clamp(m_probe.x() - across / 2, 0, m_image.width() - size.width()),
                   std::clamp(m_probe.y() - across / 2, 0, m_image.height() - size.height())),
            size};
}

QStringList PixelView::valuesAt(const QPoint& pixel) const {
    const std::optional<ImageLayout> layout = ImageLayout::of(m_tensor.shape());
    if (!layout) {
        const QColor colour = m_image.pixelColor(pixel);
        return {QString::number(colour.red()), QString::number(colour.green()), QString::number(colour.blue())};
    }
    QStringList values;
    for (Index channel = 0; channel < layout->channels; ++channel) {
        const Index i = layout->offset(pixel.y(), pixel.x(), channel);
        values << (isFloating(m_tensor.dtype()) ? QString::number(m_tensor.realAt(i), 'g', 4)
                                                : qs(itemText(m_tensor, i)));
    }
    return values;
}

void PixelView::probe(const QPoint& pixel) {
    update();
    if (m_image.isNull())
        return setAccessibleDescription({});
    m_probe = {std::clamp(pixel.x(), 0, m_image.width() - 1), std::clamp(pixel.y(), 0, m_image.height() - 1)};
    setAccessibleDescription(
        QString("Row %1, column %2: %3").arg(m_probe.y()).arg(m_probe.x()).arg(valuesAt(m_probe).join(", ")));
}

void PixelView::paintMagnifier(QPainter& painter) const {
    const QRect pixels = magnified();
    const double side = half(1).width() / std::max(pixels.width(), pixels.height());
    painter.setFont(codeFont(10));
    for (int y = pixels.top(); y <= pixels.bottom(); ++y) {
        for (int x = pixels.left(); x <= pixels.right(); ++x) {
            const QRectF cell(half(1).topLeft() + QPointF(x - pixels.left(), y - pixels.top()) * side,
                              QSizeF(side, side));
            const QRgb colour = m_image.pixel(x, y);
            painter.setPen(QPoint(x, y) == m_probe ? QPen(colours().accent, 3) : QPen(Qt::NoPen));
            painter.setBrush(QColor(colour));
            painter.drawRoundedRect(cell.adjusted(1.5, 1.5, -1.5, -1.5), 4, 4);
            painter.setPen(qGray(colour) > 125 ? Qt::black : Qt::white);
            painter.drawText(cell, Qt::AlignCenter, valuesAt({x, y}).join('\n'));
        }
    }
}

void PixelView::paintEvent(QPaintEvent*) {
    if (m_image.isNull())
        return;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF area = paintImage(painter, m_image, half(0));
    const double zoom = area.width() / m_image.width();
    const QRectF lens(area.topLeft() + QPointF(magnified().topLeft()) * zoom, QSizeF(magnified().size()) * zoom);
    for (const QPen& pen : {QPen(Qt::white, 4), QPen(colours().primary, 2)}) {
        painter.setPen(pen);
        painter.drawRect(lens);
    }
    paintMagnifier(painter);
    painter.setFont(textFont(12));
    const QPointF below(0, half(0).height() + 6);
    painter.setPen(colours().muted);
    painter.drawText(half(0).translated(below), Qt::AlignHCenter, "Point at a pixel, or use the arrow keys");
    painter.setPen(colours().text);
    painter.drawText(half(1).translated(below), Qt::AlignHCenter | Qt::TextDontClip, accessibleDescription());
}

void PixelView::mouseMoveEvent(QMouseEvent* event) {
    if (const QRectF area = imageArea(); !m_image.isNull() && area.contains(event->position())) {
        const QPointF pixel = (event->position() - area.topLeft()) * m_image.width() / area.width();
        probe({static_cast<int>(pixel.x()), static_cast<int>(pixel.y())});
    }
}

void PixelView::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Left: return probe(m_probe - QPoint(1, 0));
    case Qt::Key_Right: return probe(m_probe + QPoint(1, 0));
    case Qt::Key_Up: return probe(m_probe - QPoint(0, 1));
    case Qt::Key_Down: return probe(m_probe + QPoint(0, 1));
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace shapescope::ui
