#include "ui/charts/lane_chart.h"

#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <qcustomplot.h>

#include <cmath>

namespace shapescope::ui {
namespace {

void styleLaneAxis(QCPAxis& axis, const QString& title, bool hasNumbers) {
    axis.setBasePen(Qt::NoPen);
    axis.setTickPen(Qt::NoPen);
    axis.setSubTicks(false);
    axis.setTickLabels(hasNumbers);
    axis.setTickLabelFont(textFont(10));
    axis.setTickLabelColor(colours().muted);
    axis.setLabel(title);
    axis.setLabelFont(textFont(11));
    axis.setLabelColor(colours().muted);
    axis.setLabelPadding(2);
    axis.setPadding(0);
    axis.grid()->setPen(colours().border);
    axis.grid()->setZeroLinePen(colours().edge);
}

QCPGraph* addLaneGraph(QCPAxisRect& lane, const QList<QPointF>& points, const QPen& pen) {
    auto* graph = new QCPGraph(lane.axis(QCPAxis::atBottom), lane.axis(QCPAxis::atLeft));
    graph->setPen(pen);
    for (const QPointF& point : points)
        graph->addData(point.x(), std::isfinite(point.y()) ? point.y() : qQNaN());
    return graph;
}

void drawLane(QCPAxisRect& area, const LaneChart::Lane& lane) {
    QCPAxis& values = *area.axis(QCPAxis::atLeft);
    if (!lane.image.isNull()) {
        values.setRange(0, lane.imageTop > 0 ? lane.imageTop : 1);
        auto* image = new QCPItemPixmap(area.parentPlot());
        image->setPixmap(QPixmap::fromImage(lane.image));
        image->setScaled(true, Qt::IgnoreAspectRatio);
        image->setClipAxisRect(&area);
        for (QCPItemPosition* corner : {image->topLeft, image->bottomRight}) {
            corner->setAxisRect(&area);
            corner->setType(QCPItemPosition::ptAxisRectRatio);
            corner->setCoords(corner == image->topLeft ? QPointF(0, 0) : QPointF(1, 1));
        }
        return;
    }
    QCPGraph* line = addLaneGraph(area, lane.line, QPen(colours().accent, lane.floor.isEmpty() ? 1.5 : 1));
    if (!lane.floor.isEmpty()) {
        line->setBrush(colours().accent);
        line->setChannelFillGraph(addLaneGraph(area, lane.floor, line->pen()));
    }
    addLaneGraph(area, lane.marked, QPen(colours().warning, 1.5, Qt::DotLine))
        ->setScatterStyle(
            {QCPScatterStyle::ssDiamond, colours().warning, colours().warning, lane.marked.size() > 20 ? 5. : 11.});
    values.rescale();
    values.scaleRange(1.3);
    QList<QPointF> gaps;
    for (const QPointF& point : lane.line + lane.marked)
        if (!std::isfinite(point.y()))
            gaps << QPointF(point.x(), values.range().center());
    addLaneGraph(area, gaps, Qt::NoPen)
        ->setScatterStyle({QCPScatterStyle::ssCross, QPen(colours().error, 2), Qt::NoBrush, 9});
}

} // namespace

LaneChart::LaneChart() : m_plot(new QCustomPlot) {
    m_plot->setFocusPolicy(Qt::NoFocus);
    column(this, 0, 0)->addWidget(m_plot);
}

void LaneChart::setLanes(const std::vector<Lane>& lanes, double end, const QString& timeTitle) {
    m_plot->clearPlottables();
    m_plot->clearItems();
    m_plot->plotLayout()->clear();
    qDeleteAll(m_plot->findChildren<QCPMarginGroup*>());
    m_plot->setBackground(colours().surface);
    m_plot->plotLayout()->setRowSpacing(4);
    auto* margins = new QCPMarginGroup(m_plot);
    QStringList titles;
    for (const Lane& lane : lanes) {
        const bool isLast = &lane == &lanes.back();
        auto* area = new QCPAxisRect(m_plot);
        m_plot->plotLayout()->addElement(static_cast<int>(titles.size()), 0, area);
        area->setMinimumMargins({0, 4, 12, 0});
        area->setMinimumSize(1, 1);
        area->setMarginGroup(QCP::msLeft, margins);
        for (QCPAxis* axis : area->axes())
            axis->grid()->setLayer("grid");
        QCPAxis& time = *area->axis(QCPAxis::atBottom);
        styleLaneAxis(time, isLast ? timeTitle : "", isLast && !timeTitle.isEmpty());
        time.setRange(0, end);
        styleLaneAxis(*area->axis(QCPAxis::atLeft), lane.title, lane.image.isNull() || lane.imageTop > 0);
        area->axis(QCPAxis::atLeft)->ticker()->setTickCount(3);
        drawLane(*area, lane);
        titles << lane.title;
    }
    setAccessibleDescription(titles.join("; "));
    setMinimumHeight(px(36) + px(58) * static_cast<int>(lanes.size()));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace shapescope::ui
