#include "ui/views/examples/enlarged.h"

#include "ui/charts/lane_chart.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/view_text.h"
#include "ui/views/figures/figure_text.h"
#include "ui/views/images/pixel_view.h"

#include <QScrollArea>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr int enlargedSide = 1'024;

struct Lanes {
    std::vector<LaneChart::Lane> lanes;
    double end = 0;
    QString timeTitle;

    void add(const figure::Window& window) {
        const auto pointsOf = [&](const std::vector<float>& values, Index first) {
            QList<QPointF> points;
            for (const float value : values)
                points << QPointF(static_cast<double>(first + points.size() * window.stride), value);
            // A diamond needs room on its right.
            end = std::max(end, points.isEmpty() ? 0 : points.back().x() * 1.02);
            return points;
        };
        for (const figure::Line& line : window.lines)
            lanes.push_back({.title = line.number < 0        ? "target"
                                      : window.lineCount > 1 ? "line " + number(line.number)
                                                             : "value",
                             .line = pointsOf(line.values, 0),
                             .marked = pointsOf(line.target, window.targetStep)});
        end = std::max(end, static_cast<double>(window.usualSteps - 1));
        timeTitle = "step";
    }

    void add(const figure::Sound& sound, double rate) {
        const double length = static_cast<double>(sound.samples) / (rate > 0 ? rate : 1);
        if (!sound.envelope.empty()) {
            LaneChart::Lane& wave = lanes.emplace_back(LaneChart::Lane{"amplitude"});
            for (const auto& [least, most] : sound.envelope) {
                const double time = length * (wave.line.size() + 0.5) / std::ssize(sound.envelope);
                wave.line << QPointF(time, most);
                wave.floor << QPointF(time, least);
            }
            timeTitle = rate > 0 ? "seconds" : "sample";
        }
        const bool hasScale = rate > 0 && !sound.envelope.empty();
        lanes.push_back({.title = hasScale ? "Hz" : "frequency",
                         .image = toQImage(sound.spectrogram),
                         .imageTop = hasScale ? rate / 2 : 0});
        end = std::max(end, length);
    }
};

QString rowTableHtml(const figure::Row& row, const ViewLayout& layout) {
    std::vector<QStringList> lines;
    for (int i = 0; i < std::ssize(row.cells); ++i)
        lines.push_back({codeHtml(qs(layout.columns[i].name)), cellText(row.cells[i], layout, i).toHtmlEscaped()});
    return tableHtml({"Column", "Value"}, lines);
}

} // namespace

Enlarged::Enlarged(Inspection& inspection)
    : m_inspection(inspection), m_pixels(new PixelView), m_lanes(new LaneChart), m_text(richLabel({})) {
    m_lanes->setAccessibleName("Chart of the example");
    m_text->setAlignment(Qt::AlignTop);
    auto* content = new QWidget;
    QVBoxLayout* layout = column(content, 4, 10);
    layout->addWidget(m_pixels, 100);
    layout->addWidget(m_lanes, 100);
    layout->addWidget(m_text, 1);
    column(this, 0, 0)->addWidget(scrolling(content));
    setFocusPolicy(Qt::StrongFocus);
    showFigure({}, {});
    connect(&inspection, &Inspection::currentChanged, this, &LazyPane::invalidate);
    connect(&inspection, &Inspection::previewChanged, this, [this] {
        if (m_inspection.preview()->isFirst || m_inspection.preview()->isFinished)
            invalidate();
    });
}

void Enlarged::refresh() {
    const ElementDetail* current = m_inspection.current();
    const PreviewPtr& preview = m_inspection.preview();
    if (!current || !preview || current->revision != preview->revision || current->stage != preview->stage)
        return;
    const std::shared_ptr<const ViewLayout> layout = preview->layout;
    if (current->state != ElementDetail::State::Found) {
        m_job.cancel();
        return showFigure({}, *layout);
    }
    const ExampleIndex index = m_inspection.document().cursor();
    const auto thumbnail = std::ranges::find(preview->thumbnails, index, &Thumbnail::index);
    // Only the preview has seen what was cut off a text.
    if (layout->kind == ViewLayout::Kind::Text && thumbnail != preview->thumbnails.end())
        return showFigure(*thumbnail->figure, *layout);
    m_job.start([this, layout, element = current->element, position = index.position](const Job::Context& job) {
        Figure figure = figureOf(*layout, element, position, enlargedSide);
        PixelView::Content content = PixelView::contentOf(figure, *layout, element, position);
        job.deliver([this, layout, figure = std::move(figure), content = std::move(content)] {
            m_pixels->setContent(content);
            showFigure(figure, *layout);
        });
    });
}

void Enlarged::showFigure(const Figure& figure, const ViewLayout& layout) {
    Lanes chart;
    QStringList texts;
    for (const figure::Panel& panel : figure.panels) {
        if (const auto* window = std::get_if<figure::Window>(&panel))
            chart.add(*window);
        else if (const auto* sound = std::get_if<figure::Sound>(&panel))
            chart.add(*sound, static_cast<double>(layout.sampleRate));
        else if (const auto* passage = std::get_if<figure::Passage>(&panel))
            texts << "<p style=\"line-height:135%\">" + passageHtml(*passage) + "</p>";
        else if (const auto* row = std::get_if<figure::Row>(&panel))
            texts << rowTableHtml(*row, layout);
    }
    const bool hasPictures = figure.first<figure::Picture>() != nullptr;
    m_pixels->setVisible(hasPictures);
    if (hasPictures && hasFocus())
        m_pixels->setFocus();
    m_lanes->setVisible(!chart.lanes.empty());
    if (!chart.lanes.empty())
        m_lanes->setLanes(chart.lanes, chart.end > 0 ? chart.end : 1, chart.timeTitle);
    m_text->setVisible(!texts.isEmpty());
    m_text->setText(texts.join("<hr>"));
}

} // namespace shapescope::ui
