#include "ui/views/images/pixel_view.h"

#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/figures/figure_painter.h"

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

PixelView::Content PixelView::contentOf(const Figure& figure, const ViewLayout& layout, const Element& element,
                                        Index position) {
    const Examples examples(layout.type, element);
    const auto partOf = [&](int component) { return component < 0 ? Tensor() : examples.part(component, position); };
    Content content;
    for (const figure::Panel& panel : figure.panels) {
        const auto* picture = std::get_if<figure::Picture>(&panel);
        if (!picture)
            continue;
        Layers layers{*picture, {}, partOf(picture->imageComponent), partOf(picture->maskComponent)};
        if (!picture->image)
            layers.values = ImageLayout::of(layers.mask.shape()) ? std::exchange(layers.mask, {}) : picture->classes;
        layers.image = toQImage(displayImage(layers.values));
        if (!layers.image.isNull())
            content.push_back(std::move(layers));
    }
    return content;
}

void PixelView::setContent(Content content) {
    const QSize before = m_content.empty() ? QSize() : image().size();
    m_content = std::move(content);
    m_probed = m_probed < std::ssize(m_content) ? m_probed : 0;
    probe(m_content.empty() || image().size() == before ? m_probe : image().rect().center());
}

QRectF PixelView::square(int which) const {
    constexpr double gap = 12;
    const auto count = static_cast<double>(m_content.size() + 1);
    const double side = std::max(1.0, std::min<double>((width() + gap) / count - gap, height() - px(26)));
    return {(width() + gap) / 2 + (which - count / 2) * (side + gap), (height() - px(26) - side) / 2, side, side};
}

QRectF PixelView::imageArea(int which) const {
    QRectF area({}, QSizeF(m_content[which].image.size()).scaled(square(which).size(), Qt::KeepAspectRatio));
    area.moveCenter(square(which).center());
    return area;
}

QPoint PixelView::pointOn(const QPoint& pixel) const {
    const QRectF area = imageArea(m_probed);
    return (area.topLeft() + (QPointF(pixel) + QPointF(0.5, 0.5)) * area.width() / image().width()).toPoint();
}

QRect PixelView::magnified() const {
    const int across = std::max(1, static_cast<int>(square(static_cast<int>(m_content.size())).width()) / px(54));
    const QSize size = QSize(across, across).boundedTo(image().size());
    return {QPoint(std::clamp(m_probe.x() - across / 2, 0, image().width() - size.width()),
                   std::clamp(m_probe.y() - across / 2, 0, image().height() - size.height())),
            size};
}

QStringList PixelView::valuesAt(const QPoint& pixel) const {
    const Tensor& tensor = m_content[m_probed].values;
    const std::optional<ImageLayout> layout = ImageLayout::of(tensor.shape());
    if (!layout) {
        const QColor colour = image().pixelColor(pixel);
        return {QString::number(colour.red()), QString::number(colour.green()), QString::number(colour.blue())};
    }
    QStringList values;
    for (Index channel = 0; channel < layout->channels; ++channel) {
        const Index i = layout->offset(pixel.y(), pixel.x(), channel);
        values << (isFloating(tensor.dtype()) ? QString::number(tensor.realAt(i), 'g', 4) : qs(itemText(tensor, i)));
    }
    return values;
}

QString PixelView::maskAt(const QPoint& pixel) const {
    const Layers& layers = m_content[m_probed];
    const Tensor& classes = layers.picture.classes;
    const auto offsetIn = [&](Index height, Index width) {
        return pixel.y() * height / image().height() * width + pixel.x() * width / image().width();
    };
    if (layers.mask.size() == 0 || classes.size() == 0)
        return {};
    if (const std::optional<ImageLayout> plane = ImageLayout::of(layers.mask.shape()); plane && plane->channels == 1)
        return QString::number(layers.mask.realAt(offsetIn(plane->height, plane->width)), 'g', 4);
    const Index code = classes.integerAt(offsetIn(classes.dim(0), classes.dim(1)));
    return code < std::ssize(layers.picture.areas) ? QString::number(layers.picture.areas[code].number) : "none";
}

void PixelView::probe(const QPoint& pixel) {
    update();
    if (m_content.empty())
        return setAccessibleDescription({});
    m_probe = {std::clamp(pixel.x(), 0, image().width() - 1), std::clamp(pixel.y(), 0, image().height() - 1)};
    setAccessibleDescription(
        QString("Row %1, column %2: %3").arg(m_probe.y()).arg(m_probe.x()).arg(valuesAt(m_probe).join(", ")) +
        (maskAt(m_probe).isEmpty() ? "" : "; mask " + maskAt(m_probe)));
}

void PixelView::paintMagnifier(QPainter& painter) const {
    const QRect pixels = magnified();
    const double side = square(static_cast<int>(m_content.size())).width() / std::max(pixels.width(), pixels.height());
    painter.setFont(codeFont(10));
    for (int y = pixels.top(); y <= pixels.bottom(); ++y) {
        for (int x = pixels.left(); x <= pixels.right(); ++x) {
            const QRectF cell(square(static_cast<int>(m_content.size())).topLeft() +
                                  QPointF(x - pixels.left(), y - pixels.top()) * side,
                              QSizeF(side, side));
            const QRgb colour = image().pixel(x, y);
            painter.setPen(QPoint(x, y) == m_probe ? QPen(colours().accent, 3) : QPen(Qt::NoPen));
            painter.setBrush(QColor(colour));
            painter.drawRoundedRect(cell.adjusted(1.5, 1.5, -1.5, -1.5), 4, 4);
            painter.setPen(qGray(colour) > 125 ? Qt::black : Qt::white);
            // Over a mask, its values are the ones that matter.
            const QString mask = maskAt({x, y});
            painter.drawText(cell, Qt::AlignCenter, mask.isEmpty() ? valuesAt({x, y}).join('\n') : "mask\n" + mask);
        }
    }
}

void PixelView::paintEvent(QPaintEvent*) {
    if (m_content.empty())
        return;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    for (int i = 0; i < std::ssize(m_content); ++i)
        paintPicture(painter, m_content[i].picture, square(i));
    const QRectF area = imageArea(m_probed);
    const double zoom = area.width() / image().width();
    const QRectF lens(area.topLeft() + QPointF(magnified().topLeft()) * zoom, QSizeF(magnified().size()) * zoom);
    for (const QPen& pen : {QPen(Qt::white, 4), QPen(colours().primary, 2)}) {
        painter.setPen(pen);
        painter.drawRect(lens);
    }
    paintMagnifier(painter);
    painter.setFont(textFont(12));
    const QRectF line(0, square(0).bottom() + 6, width(), px(20));
    const QString hint = "Point at a pixel, or use the arrow keys";
    const bool hintFits = widthOf(hint + accessibleDescription(), painter.font()) + 30 < width() - 2 * square(0).left();
    painter.setPen(colours().muted);
    if (hintFits)
        painter.drawText(line.adjusted(square(0).left(), 0, 0, 0), Qt::AlignLeft, hint);
    painter.setPen(colours().text);
    painter.drawText(hintFits ? line.adjusted(0, 0, -square(0).left(), 0) : line,
                     hintFits ? Qt::AlignRight : Qt::AlignHCenter, accessibleDescription());
}

void PixelView::mouseMoveEvent(QMouseEvent* event) {
    for (int i = 0; i < std::ssize(m_content); ++i) {
        if (const QRectF area = imageArea(i); area.contains(event->position())) {
            m_probed = i;
            const QPointF pixel = (event->position() - area.topLeft()) * image().width() / area.width();
            probe({static_cast<int>(pixel.x()), static_cast<int>(pixel.y())});
        }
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
