#include "ui/charts/bar_chart.h"

#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QToolTip>
#include <qcustomplot.h>

#include <algorithm>

namespace shapescope::ui {

BarChart::BarChart(Qt::Orientation orientation) : m_orientation(orientation), m_plot(new QCustomPlot(this)) {
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->axisRect()->setMinimumMargins({0, 0, 0, 0});
    connect(m_plot, &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        if (const int bar = barAt(event->pos()); bar >= 0 && event->button() == Qt::LeftButton)
            barClicked(bar);
    });
    if (orientation == Qt::Vertical) {
        m_plot->setCursor(Qt::PointingHandCursor);
        connect(m_plot, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
            const int bar = barAt(event->pos());
            QToolTip::showText(event->globalPosition().toPoint(),
                               bar < 0 ? QString() : plainHtml(m_bars[bar].name + ": " + m_bars[bar].note), m_plot);
        });
    }
    connect(&Theme::instance(), &Theme::changed, this, &BarChart::draw);
}

void BarChart::setBars(std::vector<Bar> bars) {
    m_bars = std::move(bars);
    QStringList description;
    for (const Bar& bar : m_bars)
        description << bar.name + ": " + bar.note;
    setAccessibleDescription(description.join("; "));
    if (m_orientation == Qt::Horizontal)
        setFixedHeight(px(24) * static_cast<int>(m_bars.size()) + 2);
    draw();
}

QPoint BarChart::pointOn(int bar) const {
    const QRect area = m_plot->axisRect()->rect();
    return m_orientation == Qt::Vertical ? QPoint(qRound(m_plot->xAxis->coordToPixel(bar)), area.bottom() - 2)
                                         : QPoint(area.left() + 2, qRound(m_plot->yAxis->coordToPixel(bar)));
}

int BarChart::barAt(const QPoint& point) const {
    const int bar = qRound(m_orientation == Qt::Vertical ? m_plot->xAxis->pixelToCoord(point.x())
                                                         : m_plot->yAxis->pixelToCoord(point.y()));
    return bar >= 0 && bar < std::ssize(m_bars) ? bar : -1;
}

void BarChart::resizeEvent(QResizeEvent*) {
    // A plot of no area cannot be painted.
    m_plot->resize(size().expandedTo({px(40), px(20)}));
    draw();
}

void BarChart::drawAxes() {
    const bool upright = m_orientation == Qt::Vertical;
    QCPAxis* keys = upright ? m_plot->xAxis : m_plot->yAxis;
    QCPAxis* values = upright ? m_plot->yAxis : m_plot->xAxis;
    for (QCPAxis* axis : {keys, values}) {
        axis->setBasePen(Qt::NoPen);
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setPadding(0);
        axis->grid()->setVisible(false);
        axis->setTickLabelFont(textFont(upright ? 10 : 12));
        axis->setTickLabelColor(upright ? colours().muted : colours().text);
    }
    const QFont font = keys->tickLabelFont();
    double most = 0;
    int nameWidth = 0;
    int noteWidth = 0;
    for (const Bar& bar : m_bars) {
        most = std::max(most, bar.value);
        nameWidth = std::max(nameWidth, widthOf(bar.name, font));
        noteWidth = std::max(noteWidth, upright ? 0 : widthOf(bar.note, font));
    }
    most = most > 0 ? most : 1;
    const auto count = static_cast<int>(m_bars.size());
    const bool namesFit = !upright || (nameWidth + 6) * count < width();
    const auto names = QSharedPointer<QCPAxisTickerText>::create();
    int numberWidth = 0;
    for (const Bar& bar : m_bars)
        numberWidth = std::max(numberWidth, widthOf(bar.name.section(' ', 0, 0) + "0", font));
    const bool numbersFit = numberWidth * count < width();
    const int stride = std::max(count / 10, numberWidth * count / std::max(width(), 1) + 1);
    for (int i = 0; i < count; i += namesFit || numbersFit ? 1 : stride)
        names->addTick(i, namesFit ? m_bars[i].name : m_bars[i].name.section(' ', 0, 0));
    keys->setTicker(names);
    keys->setTickLabelPadding(upright ? 2 : 8);
    // The first name needs room on its left, however thin the bars are.
    keys->setRange(-0.5 - (upright && !numbersFit ? 2.0 * count / std::max(width(), 1) : 0), std::max(count, 1) - 0.5);
    keys->setRangeReversed(!upright);

    values->setTicks(false);
    const double space = std::max(width() - nameWidth - 10, 1);
    values->setRange(0, upright ? most * 1.02 : most * space / std::max(space - noteWidth - px(12), space / 5));
}

void BarChart::draw() {
    const bool upright = m_orientation == Qt::Vertical;
    m_plot->clearPlottables();
    m_plot->clearItems();
    m_plot->setBackground(colours().surface);
    drawAxes();
    for (const auto& [tone, colour] :
         {std::pair(Tone::Plain, colours().edge), std::pair(Tone::Strong, colours().accent),
          std::pair(Tone::Warning, colours().warning)}) {
        auto* bars = upright ? new QCPBars(m_plot->xAxis, m_plot->yAxis) : new QCPBars(m_plot->yAxis, m_plot->xAxis);
        bars->setPen(Qt::NoPen);
        bars->setBrush(colour);
        bars->setWidth(upright ? std::min(0.74, px(64) * static_cast<double>(m_bars.size()) / std::max(width(), 1))
                               : 0.56);
        // The shortest bar stays visible.
        const double least = (upright ? m_plot->yAxis : m_plot->xAxis)->range().upper / (upright ? 50 : 120);
        for (int i = 0; i < std::ssize(m_bars); ++i)
            if (m_bars[i].tone == tone && m_bars[i].value > 0)
                bars->addData(i, std::max(m_bars[i].value, least));
    }
    for (int i = 0; !upright && i < std::ssize(m_bars); ++i) {
        auto* note = new QCPItemText(m_plot);
        note->position->setCoords(m_bars[i].value, i);
        note->setPositionAlignment(Qt::AlignLeft | Qt::AlignVCenter);
        note->setPadding({px(8), 0, 0, 0});
        note->setText(m_bars[i].note);
        note->setFont(textFont(12));
        note->setColor(colours().muted);
    }
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace shapescope::ui
