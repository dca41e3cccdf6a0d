#pragma once

#include <QWidget>

#include <vector>

class QCustomPlot;

namespace shapescope::ui {

class BarChart : public QWidget {
    Q_OBJECT

public:
    enum class Tone { Plain, Strong, Warning };
    struct Bar {
        QString name;
        double value = 0;
        /// At the end of a horizontal bar, or in the tooltip of a vertical one.
        QString note;
        Tone tone = Tone::Plain;
    };

    /// The bars extend that way. Horizontal ones make the chart as high as they need.
    explicit BarChart(Qt::Orientation orientation);

    const std::vector<Bar>& bars() const { return m_bars; }
    void setBars(std::vector<Bar> bars);
    /// A point on that bar, in this widget.
    QPoint pointOn(int bar) const;

signals:
    void barClicked(int bar);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void draw();
    void drawAxes();
    /// -1 if there is none.
    int barAt(const QPoint& point) const;

    Qt::Orientation m_orientation;
    QCustomPlot* m_plot;
    std::vector<Bar> m_bars;
};

} // namespace shapescope::ui
