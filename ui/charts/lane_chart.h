#pragma once

#include <QImage>
#include <QWidget>

#include <vector>

class QCustomPlot;

namespace shapescope::ui {

/// Charts one above the other that share their time, each on a scale of its own.
class LaneChart : public QWidget {
public:
    struct Lane {
        QString title;
        /// A value that is not finite leaves a gap, and a cross.
        QList<QPointF> line;
        /// If it is not empty, the band between it and `line` is filled.
        QList<QPointF> floor;
        /// Marked with diamonds.
        QList<QPointF> marked;
        /// Fills the lane, and stands for values from 0 to `imageTop`. 0 shows no scale.
        QImage image;
        double imageTop = 0;
    };

    LaneChart();

    /// Time runs from 0 to `end`. No title shows no scale of time.
    void setLanes(const std::vector<Lane>& lanes, double end, const QString& timeTitle);

private:
    QCustomPlot* m_plot;
};

} // namespace shapescope::ui
