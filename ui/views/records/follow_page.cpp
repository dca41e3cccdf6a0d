#include "ui/views/records/follow_page.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/record_card.h"
#include "ui/views/common/stepper.h"
#include "ui/views/common/view_text.h"
#include "ui/views/figures/figure_painter.h"
#include "ui/views/figures/figure_text.h"

namespace shapescope::ui {
namespace {

/// "1st" for 0.
QString ordinal(Index index) {
    const Index place = index + 1;
    return number(place) + QStringList{"th", "st", "nd", "rd"}.value(place % 100 / 10 == 1 ? 0 : place % 10, "th");
}

} // namespace

FollowPage::FollowPage(Inspection& inspection)
    : Page(inspection), m_job([this](const QString& failure) {
          m_failure = failure;
          invalidate();
      }) {
    setHeader(new Stepper(inspection, true));
    connect(&inspection, &Inspection::currentChanged, this, &LazyPane::invalidate);
    connect(&inspection, &Inspection::viewsChanged, this, [this] { m_revision = 0; });
    connect(&inspection.document(), &Document::subjectChanged, this, [this] {
        m_job.cancel();
        m_revision = 0;
    });
}

void FollowPage::startFollowing(const ElementDetail& current) {
    m_revision = current.revision;
    m_record = *current.record;
    m_viaStage = current.stage;
    m_visits.clear();
    m_job.start([this, file = inspection().inspected(), record = m_record, via = m_viaStage,
                 redraw = inspection().redrawing(m_record, m_viaStage), views = inspection().views(),
                 side = px(192)](const Job::Context& job) {
        std::vector<Visit> visits = file.follow(record, via, job.cancel);
        // A live run keeps the steps of its first records only.
        const bool hasGaps =
            file.outline().recorded && std::ranges::any_of(visits, [&](const Visit& visit) {
                const std::vector<int>& inputs = file.outline().stage(visit.stage)->inputs;
                const auto isVisited = [&](int input) { return std::ranges::count(visits, input, &Visit::stage) > 0; };
                return !inputs.empty() && std::ranges::none_of(inputs, isVisited);
            });
        const QString remark = !hasGaps ? ""
                               : redraw
                                   ? "The live run had not kept its steps, so another has drawn it anew, on its own."
                                   : "The live run kept the steps of its first records only.";
        if (hasGaps && redraw)
            visits = wayOf(redraw(job.cancel), file.outline(), job.cancel);
        job.deliver([this, remark, visits, figures = figuresOf(file, visits, views, side, job.cancel)] {
            m_visits = visits;
            m_remark = remark;
            m_figures = figures;
        });
    });
}

void FollowPage::build(QVBoxLayout& layout) {
    const ElementDetail* current = inspection().current();
    if (!current || current->state == ElementDetail::State::PastTheEnd ||
        current->revision != inspection().inspected().revision())
        return layout.addWidget(noDataHint(inspection()));
    if (!current->record)
        return layout.addWidget(emptyHint("This element comes from no single record",
                                          "Select a stage nearer the source, and follow a record from there."));
    if (current->revision != m_revision || *current->record != m_record || current->stage != m_viaStage)
        startFollowing(*current);
    layout.addWidget(label("What becomes of " + recordName(m_record), "heading"));
    if (m_job.isRunning() || !m_failure.isEmpty())
        return layout.addWidget(label(m_job.isRunning() ? "Running the pipeline again…" : m_failure, "muted"));
    if (!m_remark.isEmpty())
        layout.addWidget(label(m_remark, "muted"));
    for (std::size_t i = 0; i < m_visits.size(); ++i)
        layout.addWidget(cardOf(m_visits[i], m_figures[i]));
    layout.addWidget(label("To follow another record, click it or step to it. To follow one that a filter "
                           "drops, select a stage above the filter.",
                           "muted"));
}

QWidget* FollowPage::cardOf(const Visit& visit, const VisitFigure& shown) const {
    Document& document = inspection().document();
    const QString title =
        "<b>" +
        stageLinkHtml(visit.stage, QString::number(visit.stage) + " " + qs(inspection().stage(visit.stage)->title)) +
        "</b>&nbsp; ";
    switch (visit.outcome) {
    case Visit::Outcome::Dropped:
        return recordCard(document, {}, title + colouredHtml("Dropped here", colours().warning));
    case Visit::Outcome::NotYet:
        return recordCard(document, {}, title + mutedHtml("It had not left this stage when the sample ended"));
    case Visit::Outcome::Failed:
        return recordCard(
            document, {},
            title + colouredHtml("Fails here: " + proseHtml(qs(visit.element.failure->message)), colours().error));
    case Visit::Outcome::Passed: break;
    }
    const bool isBatch = visit.element.lineage.isBatch && shown.layout->type.batchAxes > 0;
    const QString place =
        isBatch ? "In the " + ordinal(visit.index.element) + " batch, at index " + number(visit.index.position)
                : "The " + ordinal(visit.index.element) + " element";
    QString html =
        title + mutedHtml(place) + "<br>" + componentsHtml(visit.components, inspection().typeOf(visit.stage));
    Figure drawn;
    for (const figure::Panel& panel : shown.figure.panels) {
        const auto* passage = std::get_if<figure::Passage>(&panel);
        if (passage && passage->isTokens)
            html += "<br>" + passageHtml(*passage, 600);
        else if (!passage && !std::holds_alternative<figure::Row>(panel))
            drawn.panels.push_back(panel);
    }
    if (const QString facts = factsOf(shown.figure, *shown.layout).join(" · ").toHtmlEscaped(); !facts.isEmpty())
        html += "<br>" + (shown.figure.flaws.empty() ? mutedHtml(facts) : colouredHtml(facts, colours().warning));
    const int height = px(shown.layout->isPlainImage() ? 64 : 96);
    return drawingCard(document, drawn.panels.empty() ? QPixmap() : figurePixmap(drawn, *shown.layout, height), html);
}

} // namespace shapescope::ui
