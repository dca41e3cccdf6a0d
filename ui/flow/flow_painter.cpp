#include "ui/flow/flow_painter.h"

#include <QPainter>
#include <QPainterPath>

#include <algorithm>

namespace shapescope::ui {
namespace {

void paintRounded(QPainter& painter, const QRectF& area, const QPen& pen, const QBrush& brush, double radius) {
    painter.setPen(pen);
    painter.setBrush(brush);
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
}

} // namespace

void FlowPainter::paint(QPainter& painter, const QRect& visible) const {
    painter.setRenderHint(QPainter::Antialiasing);
    for (const FlowLayout::Frame& frame : layout.frames) {
        QColor tint = frame.isOutermost ? colours.accent : colours.surface;
        tint.setAlpha(frame.isOutermost ? 18 : 90);
        if (visible.intersects(frame.area))
            paintRounded(painter, frame.area, QPen(colours.edge), tint, px(9));
    }
    for (const FlowLayout::Rail& rail : layout.rails)
        if (rail.start.y() <= visible.bottom() + 2 && rail.end.y() >= visible.top() - 2)
            paintRail(painter, rail);
    for (const Card& card : cards) {
        const CardLayout& place = layout.cards[card.number - 1];
        if (!visible.intersects(place.box.united(place.below).adjusted(-8, -8, 32, 8)))
            continue;
        painter.setOpacity(card.number == lifted ? 0.3 : 1);
        paintBox(painter, card);
        paintShapes(painter, card);
    }
    painter.setOpacity(1);
    for (const Card& card : cards)
        for (const int cause : card.causes)
            paintArrow(painter, layout.cards[card.number - 1].box, layout.cards[cause - 1].box);
}

void FlowPainter::paintRail(QPainter& painter, const FlowLayout::Rail& rail) const {
    QPen pen(colours.rail, 2, Qt::SolidLine, Qt::RoundCap);
    if (rail.isDashed)
        pen.setDashPattern({1.5, 2.5});
    QPainterPath path(rail.start);
    const QPoint corner(rail.start.x(), rail.end.y());
    if (corner != rail.end) {
        const int radius = std::min(px(10), rail.end.x() - corner.x());
        path.lineTo(corner - QPoint(0, radius));
        path.quadTo(corner, corner + QPoint(radius, 0));
        path.lineTo(rail.end);
    } else {
        path.lineTo(rail.end);
    }
    painter.strokePath(path, pen);
}

void FlowPainter::paintBox(QPainter& painter, const Card& card) const {
    const CardLayout& place = layout.cards[card.number - 1];
    const bool isSelected = card.number == selected;
    const bool makesMarked = marked && marked->stage == card.number;
    QPen pen(isSelected ? colours.accent : card.number == hovered ? colours.rail : colours.edge, isSelected ? 1.5 : 1);
    QColor fill = card.isBypassed                  ? colours.canvas
                  : card.kind == Card::Kind::Model ? colours.accentSoft
                                                   : colours.surface;
    const int radius = px(card.parent == 0 || card.fold == Card::Fold::Unfolded ? 9 : 7);
    // What is folded looks like a stack of cards.
    if (card.fold == Card::Fold::Folded)
        paintRounded(painter, place.box.adjusted(px(4), px(6), -px(4), px(3)), QPen(colours.edge), fill, radius);
    if (!card.marks.empty()) {
        const auto colour = card.marks.front().tone.colour;
        pen = QPen(colours.*colour, 1.5);
        fill = colour == &Colours::error ? colours.errorSoft : colour == &Colours::warning ? colours.warningSoft : fill;
    } else if (makesMarked) {
        pen = QPen(colours.warning, 1.5);
    }
    if (card.isBypassed)
        pen.setStyle(Qt::DashLine);
    if (isSelected) {
        QColor halo = colours.accent;
        halo.setAlpha(hasFocus ? 90 : 55);
        paintRounded(painter, place.box.adjusted(-4, -4, 4, 4), Qt::NoPen, halo, radius + 4);
    }
    paintRounded(painter, place.box, pen, fill, radius);
    if (card.fix)
        paintRounded(painter, place.fixButton, QPen(colours.accent), colours.surface, px(6));
    const double opacity = painter.opacity();
    painter.setOpacity(card.isBypassed || (!card.isReached && card.marks.empty()) ? opacity * 0.55 : opacity);
    paintTexts(painter, place.texts);
    painter.setOpacity(opacity);
    for (const CardLayout::Icon& icon : place.icons)
        paintIcon(painter, icon.tone.icon, icon.area, colours.*icon.tone.colour);
}

void FlowPainter::paintShapes(QPainter& painter, const Card& card) const {
    const CardLayout& place = layout.cards[card.number - 1];
    if (card.isStale)
        painter.setOpacity(0.4);
    if (!place.purposeTag.isEmpty())
        paintRounded(painter, place.purposeTag, QPen(colours.accent), colours.surface, place.purposeTag.height() / 2.0);
    paintTexts(painter, place.shapeTexts);
    painter.setFont(codeFont(12, QFont::Bold));
    for (const CardLayout::Unknown& unknown : place.unknowns) {
        const bool isMarked = marked && unknown.origin == marked;
        paintRounded(painter, unknown.area, Qt::NoPen, isMarked ? colours.warning : colours.unknown, px(4));
        painter.setPen(isMarked ? colours.surface : colours.unknownText);
        painter.drawText(unknown.area, Qt::AlignCenter, unknown.text);
    }
}

void FlowPainter::paintArrow(QPainter& painter, const QRect& from, const QRect& to) const {
    const QPointF start(from.right() + 6, from.center().y());
    const QPointF tip(to.right() + 6, to.center().y());
    const double x = layout.size.width() - px(26) + 6 + px(13);
    const double bend = tip.y() < start.y() ? -px(12) : px(12);
    QPainterPath path(start);
    path.quadTo(x, start.y(), x, start.y() + bend);
    path.lineTo(x, tip.y() - bend);
    path.quadTo(x, tip.y(), tip.x(), tip.y());
    path.moveTo(tip + QPointF(px(4), -px(4)));
    path.lineTo(tip);
    path.lineTo(tip + QPointF(px(4), px(4)));
    painter.strokePath(path, QPen(colours.warning, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
}

void FlowPainter::paintTexts(QPainter& painter, const std::vector<CardLayout::Text>& texts) const {
    for (const CardLayout::Text& text : texts) {
        painter.setFont(text.font);
        painter.setPen(colours.*text.colour);
        painter.drawText(text.area, Qt::AlignVCenter | Qt::TextDontClip | Qt::TextSingleLine, text.text);
    }
}

} // namespace shapescope::ui
