#include "ui/views/figures/figure_painter.h"

#include "ui/look/images.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/figures/figure_text.h"

#include <QAbstractTextDocumentLayout>
#include <QGuiApplication>
#include <QPainter>
#include <QPainterPath>
#include <QTextBlock>

#include <algorithm>
#include <cmath>

namespace shapescope::ui {
namespace {

constexpr double panelGap = 3;

/// Gives the room inside it.
QRectF paintCard(QPainter& painter, const QRectF& area) {
    painter.setPen(colours().border);
    painter.setBrush(colours().chrome);
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    return area.adjusted(7, 5, -7, -5);
}

/// As many whole lines as there is room for.
void paintRichLines(QPainter& painter, const QString& html, const QRectF& area) {
    QTextDocument document;
    document.setDocumentMargin(0);
    document.setDefaultFont(textFont(12));
    document.setHtml(html);
    document.setTextWidth(area.width());
    const bool overflows = document.size().height() > area.height();
    double height = 0;
    const QTextLayout& lines = *document.begin().layout();
    for (int i = 0; i < lines.lineCount() && (i == 0 || lines.lineAt(i).rect().bottom() <= area.height()); ++i)
        height = lines.lineAt(i).rect().bottom();
    QAbstractTextDocumentLayout::PaintContext context;
    context.palette.setColor(QPalette::Text, colours().text);
    painter.translate(area.topLeft());
    painter.setClipRect(QRectF(0, 0, area.width(), height), Qt::IntersectClip);
    document.documentLayout()->draw(&painter, context);
    if (overflows && lines.lineCount() > 1) {
        const QRectF more(area.width() - px(20), height - lines.lineAt(0).height(), px(20), lines.lineAt(0).height());
        painter.fillRect(more, colours().chrome);
        painter.setPen(colours().muted);
        painter.drawText(more, Qt::AlignRight, "…");
    }
}

void paintDiamond(QPainter& painter, const QPointF& centre, double radius) {
    painter.setPen(QPen(colours().chrome, 1));
    painter.setBrush(colours().warning);
    painter.drawPolygon(QPolygonF({centre - QPointF(radius, 0), centre - QPointF(0, radius),
                                   centre + QPointF(radius, 0), centre + QPointF(0, radius)}));
}

/// On a scale of its own. A cross stands for a value that is not finite.
void paintLane(QPainter& painter, const figure::Window& window, const figure::Line& line, Index steps,
               const QRectF& lane) {
    float low = INFINITY, high = -INFINITY;
    for (const auto* values : {&line.values, &line.target}) {
        for (const float value : *values) {
            low = std::isfinite(value) ? std::min(low, value) : low;
            high = std::isfinite(value) ? std::max(high, value) : high;
        }
    }
    const auto draw = [&](const std::vector<float>& values, Index first, const QPen& pen, bool marksPoints) {
        QPainterPath path;
        std::vector<QPointF> points, gaps;
        for (Index i = 0; i < std::ssize(values); ++i) {
            const bool isFinite = std::isfinite(values[i]);
            const double share = isFinite && high > low ? (values[i] - low) / (high - low) : 0.5;
            const QPointF point(lane.left() +
                                    lane.width() * (first + i * window.stride) / std::max<Index>(steps - 1, 1),
                                lane.bottom() - share * lane.height());
            (isFinite ? points : gaps).push_back(point);
            if (isFinite)
                i > 0 && std::isfinite(values[i - 1]) ? path.lineTo(point) : path.moveTo(point);
        }
        painter.strokePath(path, pen);
        painter.setPen(QPen(pen.color(), 4, Qt::SolidLine, Qt::RoundCap));
        if (points.size() == 1)
            painter.drawPoint(points[0]);
        for (std::size_t i = 0; marksPoints && i < points.size(); ++i)
            if (points.size() <= 6 || i + 1 == points.size())
                paintDiamond(painter, points[i], 4.5);
        painter.setPen(QPen(colours().error, 2));
        for (const QPointF& gap : gaps)
            painter.drawLines(
                {QLineF(gap - QPointF(3, 3), gap + QPointF(3, 3)), QLineF(gap - QPointF(3, -3), gap + QPointF(3, -3))});
    };
    const bool leads = !line.target.empty() || window.lines.size() == 1 || window.lines[0].target.empty();
    draw(line.values, 0, QPen(leads ? colours().accent : colours().rail, leads ? 1.5 : 1), false);
    draw(line.target, window.targetStep, QPen(colours().warning, 1.5, Qt::DotLine), true);
}

struct PanelPainter {
    QPainter& painter;
    const ViewLayout& layout;
    QRectF area;

    QRectF operator()(const figure::Picture& picture) const { return paintPicture(painter, picture, area); }
    QRectF operator()(const figure::Passage& passage) const {
        const auto room = static_cast<std::size_t>(area.width() * area.height() / 60);
        paintRichLines(painter, passageHtml(passage, room), paintCard(painter, area));
        return area;
    }
    QRectF operator()(const figure::Row& row) const {
        paintRichLines(painter, rowText(row, layout).toHtmlEscaped(), paintCard(painter, area));
        return area;
    }
    QRectF operator()(const figure::Window& window) const {
        const QRectF inner = paintCard(painter, area).adjusted(0, 1, -1, -1);
        Index steps = std::max(window.steps, window.usualSteps);
        for (const figure::Line& line : window.lines)
            if (!line.target.empty())
                steps = std::max(
                    {steps, window.usualSteps + 1, window.targetStep + std::ssize(line.target) * window.stride});
        const int lanes = std::min(static_cast<int>(window.lines.size()), std::max(1, qRound(inner.height() / 22)));
        const double height = inner.height() / std::max(lanes, 1);
        for (int i = 0; i < lanes; ++i)
            paintLane(painter, window, window.lines[i], steps,
                      {inner.left(), inner.top() + i * height + 2, inner.width(), height - 4});
        return area;
    }
    QRectF operator()(const figure::Sound& sound) const {
        paintCard(painter, area);
        const double split = sound.envelope.empty() ? 0 : std::round(area.height() * 0.45);
        const QRectF wave(area.left() + 1, area.top() + 3, area.width() - 2, split - 6);
        QPolygonF outline;
        for (const bool isUpper : {true, false}) {
            for (Index k = 0, count = std::ssize(sound.envelope); k < count; ++k) {
                const Index i = isUpper ? k : count - 1 - k;
                const float level = isUpper ? sound.envelope[i].second : sound.envelope[i].first;
                outline << QPointF(wave.left() + wave.width() * i / std::max<Index>(count - 1, 1),
                                   wave.center().y() - wave.height() / 2 * level / sound.fullScale);
            }
        }
        painter.setPen(QPen(colours().accent, 0.8));
        painter.setBrush(colours().accent);
        painter.drawPolygon(outline);
        QPainterPath card;
        card.addRoundedRect(area, 6, 6);
        painter.setClipPath(card, Qt::IntersectClip);
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(area.adjusted(0, split, 0, 0), viewOf(sound.spectrogram.bitmap()));
        return area;
    }
};

double panelAspectOf(const figure::Panel& panel) {
    return std::holds_alternative<figure::Picture>(panel) ? 1 : 2;
}

} // namespace

double aspectOf(const Figure& figure) {
    double aspect = 0;
    for (const figure::Panel& panel : figure.panels)
        aspect += panelAspectOf(panel);
    return std::max(aspect, 1.0);
}

QRectF paintFigure(QPainter& painter, const Figure& figure, const ViewLayout& layout, const QRectF& area) {
    const double unit =
        (area.width() - panelGap * static_cast<double>(std::ssize(figure.panels) - 1)) / aspectOf(figure);
    QRectF filled;
    double left = area.left();
    for (const figure::Panel& panel : figure.panels) {
        const QRectF own(std::round(left), area.top(), std::round(unit * panelAspectOf(panel)), area.height());
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        filled |= std::visit(PanelPainter{painter, layout, own}, panel);
        painter.restore();
        left += own.width() + panelGap;
    }
    return filled;
}

QPixmap figurePixmap(const Figure& figure, const ViewLayout& layout, int height) {
    const QSize size(qRound(height * aspectOf(figure)), height);
    QPixmap pixmap(size * qGuiApp->devicePixelRatio());
    pixmap.setDevicePixelRatio(qGuiApp->devicePixelRatio());
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    paintFigure(painter, figure, layout, QRectF({}, size));
    return pixmap;
}

} // namespace shapescope::ui
