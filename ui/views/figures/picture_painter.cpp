#include "ui/base/preferences.h"
#include "ui/look/images.h"
#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/figures/figure_painter.h"

#include <QPainter>
#include <QPainterPath>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr QRgb strayInks[] = {0xffff00d4, 0xffffffff};
/// Narrower pictures have no room for words.
constexpr int narrowestLabelled = 110;

QRgb strayInkAt(int x, int y) {
    return strayInks[(x + y) % 6 >= 4];
}

/// At the size at which it is drawn, so that outlines stay thin. Class 0 lets the image through.
QImage maskOverlay(const figure::Picture& picture, QSize size, double opacity) {
    std::array<QRgb, 256> fills{}, outlines{};
    for (std::size_t i = 0; i < picture.areas.size(); ++i) {
        const bool isClear = picture.image && picture.areas[i].number == 0;
        const QRgb colour = classColour(picture.areas[i].number).rgb() & RGB_MASK;
        fills[i] = isClear ? 0 : colour | static_cast<QRgb>(qRound(255 * opacity)) << 24;
        outlines[i] = isClear ? 0 : colour | static_cast<QRgb>(qRound(255 * std::min(1.0, 4 * opacity))) << 24;
    }
    const Index height = picture.classes.dim(0), width = picture.classes.dim(1);
    const auto rowAt = [&](int y) {
        return picture.classes.data<std::uint8_t>() +
               std::clamp(y, 0, size.height() - 1) * height / size.height() * width;
    };
    std::vector<Index> columns;
    for (int x = -1; x <= size.width(); ++x)
        columns.push_back(std::clamp(x, 0, size.width() - 1) * width / size.width());
    QImage overlay(size, QImage::Format_ARGB32);
    for (int y = 0; y < size.height(); ++y) {
        const std::uint8_t *above = rowAt(y - 1), *own = rowAt(y), *below = rowAt(y + 1);
        auto* out = reinterpret_cast<QRgb*>(overlay.scanLine(y));
        for (int x = 0; x < size.width(); ++x) {
            const Index* at = columns.data() + x + 1;
            const std::uint8_t code = own[*at];
            const bool isEdge = above[*at] != code || below[*at] != code || own[at[-1]] != code || own[at[1]] != code;
            out[x] = code == figure::Picture::stray ? (opacity > 0 ? strayInkAt(x, y) : 0)
                     : isEdge                       ? outlines[code]
                                                    : fills[code];
        }
    }
    return overlay;
}

void paintTag(QPainter& painter, const QString& text, const QColor& colour, QPointF corner, const QRectF& frame) {
    painter.setFont(textFont(10, QFont::DemiBold));
    const QString shown = elided(text, painter.font(), static_cast<int>(frame.width()) - 6);
    QRectF tag(0, 0, widthOf(shown, painter.font()) + 6, px(14));
    tag.moveTo(std::max(frame.left(), std::min(corner.x() - 1, frame.right() - tag.width())),
               std::max(frame.top(), std::min(corner.y(), frame.bottom()) - tag.height()));
    painter.fillRect(tag, colour);
    painter.setPen(qGray(colour.rgb()) > 130 ? Qt::black : Qt::white);
    painter.drawText(tag, Qt::AlignCenter, shown);
}

QPointF placeIn(const QRectF& frame, float across, float down) {
    // What lies outside is drawn at the edge.
    const QRectF inner = frame.adjusted(1, 1, -1, -1);
    return inner.topLeft() +
           QPointF(std::clamp(across, 0.0F, 1.0F) * inner.width(), std::clamp(down, 0.0F, 1.0F) * inner.height());
}

void paintBox(QPainter& painter, const figure::Mark& box, const QRectF& frame) {
    const QRectF area = QRectF(placeIn(frame, box.left, box.top), placeIn(frame, box.right, box.bottom)).normalized();
    const bool isOdd = box.isEmpty || box.isOutside;
    const QColor colour = isOdd        ? QColor(strayInks[0])
                          : box.number ? classColour(*box.number == 0 ? 12 : *box.number)
                                       : classColour(1 + static_cast<Index>(qHash(qs(box.name), 0) % 11));
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen : {QPen(isOdd ? QColor(Qt::white) : QColor(0, 0, 0, 130), 3),
                            QPen(colour, 1.8, isOdd ? Qt::DashLine : Qt::SolidLine)}) {
        painter.setPen(pen);
        painter.drawRect(area);
        if (box.isEmpty)
            painter.drawLines({QLineF(area.topLeft(), area.bottomRight()), QLineF(area.topRight(), area.bottomLeft())});
    }
    const bool isWide = frame.width() >= narrowestLabelled;
    QStringList words;
    if (!box.name.empty() && (isWide || !box.number))
        words << qs(box.name);
    else if (box.number)
        words << QString::number(*box.number);
    if (isOdd && isWide)
        words << (box.isEmpty ? "empty" : "outside");
    if (!words.isEmpty() && frame.width() >= 60)
        paintTag(painter, words.join(", "), colour, area.topLeft(), frame);
}

void paintKeypoint(QPainter& painter, const figure::Mark& point, const QRectF& frame, bool isNumbered) {
    const QPointF centre = placeIn(frame, point.left, point.top);
    const double radius = std::clamp(frame.width() / 45, 2.0, 4.5);
    const QColor colour = point.isOutside ? QColor(strayInks[0]) : classColour(1 + point.number.value_or(0) % 12);
    painter.setPen(point.isEmpty ? QPen(colour, 1.2) : QPen(Qt::black, 1));
    painter.setBrush(point.isEmpty ? QBrush() : QBrush(colour));
    const QRectF dot(centre - QPointF(radius, radius), centre + QPointF(radius, radius));
    point.isOutside ? painter.drawRect(dot) : painter.drawEllipse(dot);
    if (isNumbered)
        paintTag(painter, QString::number(point.number.value_or(0)), colour, dot.topRight() + QPointF(1, 0), frame);
}

} // namespace

double maskOpacity() {
    return std::clamp(preference("views/maskOpacity", 0.5).toDouble(), 0.0, 1.0);
}

void setMaskOpacity(double opacity) {
    setPreference("views/maskOpacity", opacity);
}

QColor classColour(Index number) {
    // The first seven are Okabe and Ito's, which stay apart in the common kinds of colour blindness.
    constexpr QRgb palette[] = {0xe69f00, 0x56b4e9, 0x009e73, 0xf0e442, 0x0072b2, 0xd55e00,
                                0xcc79a7, 0x7f5fd0, 0x9acd32, 0x8c564b, 0x17becf, 0xff9896};
    if (number == 0)
        return 0x2b303b;
    if (number < 0 || number == 255)
        return 0xd8d8d8;
    return QColor(palette[(number - 1) % 12]).darker(100 + static_cast<int>((number - 1) / 12 % 3) * 35);
}

QBrush strayBrush() {
    QImage tile(6, 6, QImage::Format_RGB32);
    for (int i = 0; i < 36; ++i)
        tile.setPixel(i % 6, i / 6, strayInkAt(i % 6, i / 6));
    return tile;
}

QRectF paintPicture(QPainter& painter, const figure::Picture& picture, const QRectF& area) {
    const bool hasMask = picture.classes.size() > 0;
    QRectF frame = paintImage(painter, viewOf(picture.image.bitmap()), area);
    if (!picture.image && hasMask) {
        frame.setSize(QSizeF(picture.classes.dim(1), picture.classes.dim(0)).scaled(area.size(), Qt::KeepAspectRatio));
        frame.moveCenter(area.center());
    }
    if (const QSize size = (frame.size() * painter.device()->devicePixelRatio()).toSize(); hasMask && !size.isEmpty())
        paintImage(painter, maskOverlay(picture, size, picture.image ? maskOpacity() : 1), frame);
    painter.save();
    for (const figure::Mark& box : picture.boxes)
        paintBox(painter, box, frame);
    for (const figure::Mark& point : picture.keypoints)
        paintKeypoint(painter, point, frame, frame.width() >= 12 * std::max<double>(12, std::ssize(picture.keypoints)));
    painter.restore();
    return frame;
}

} // namespace shapescope::ui
