#include "ui/views/follow_page.h"

#include "core/tensor/composite.h"
#include "ui/document/plan_queries.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/record_card.h"
#include "ui/views/stepper.h"
#include "ui/views/view_text.h"

namespace shapescope::ui {
namespace {

/// "1st" for 0.
QString ordinal(Index index) {
    const Index place = index + 1;
    return number(place) + QStringList{"th", "st", "nd", "rd"}.value(place % 100 / 10 == 1 ? 0 : place % 10, "th");
}

/// One example's part of each component of a batch.
std::vector<Tensor> exampleIn(const Element& batch, Index position) {
    std::vector<Tensor> parts;
    for (const Tensor& tensor : batch.components) {
        const auto* ragged = tensor.object<Ragged>();
        if (ragged && position < ragged->rowCount())
            parts.push_back(ragged->row(position));
        else
            parts.push_back(tensor.rank() > 0 && position < tensor.dim(0) ? tensor.row(position) : tensor);
    }
    return parts;
}

} // namespace

FollowPage::FollowPage(Inspection& inspection)
    : Page(inspection), m_job([this](const QString& failure) {
          m_failure = failure;
          invalidate();
      }) {
    setHeader(new Stepper(inspection, true));
    connect(&inspection, &Inspection::currentChanged, this, &LazyPane::invalidate);
    connect(&inspection.document(), &Document::subjectChanged, this, [this] {
        m_job.cancel();
        m_plan.reset();
    });
}

void FollowPage::startFollowing(const Current& current) {
    m_plan = current.plan;
    m_record = *current.record;
    m_viaStage = current.stage;
    m_journey.clear();
    m_job.start([this, plan = m_plan, record = m_record, via = m_viaStage](const Job::Context& job) {
        job.deliver([this, journey = followRecord(*plan, record, via, job.cancel)] { m_journey = journey; });
    });
}

void FollowPage::build(QVBoxLayout& layout) {
    const Current* current = inspection().current();
    if (!current || current->state == Current::State::PastTheEnd || current->plan != inspection().report().plan)
        return layout.addWidget(noDataHint(inspection()));
    if (!current->record)
        return layout.addWidget(emptyHint("This element comes from no single record",
                                          "Select a stage nearer the source, and follow a record from there."));
    if (current->plan != m_plan || *current->record != m_record || current->stage != m_viaStage)
        startFollowing(*current);
    layout.addWidget(label("What becomes of " + recordName(m_record), "heading"));
    if (m_job.isRunning() || !m_failure.isEmpty())
        return layout.addWidget(label(m_job.isRunning() ? "Running the pipeline again…" : m_failure, "muted"));
    for (const Visit& visit : m_journey)
        layout.addWidget(cardOf(visit));
    layout.addWidget(label("To follow another record, click its image or step to it. To follow one that a filter "
                           "drops, select a stage above the filter.",
                           "muted"));
}

QWidget* FollowPage::cardOf(const Visit& visit) const {
    Document& document = inspection().document();
    const QString title =
        "<b>" +
        stageLinkHtml(visit.stage, QString::number(visit.stage) + " " + qs(inspection().stage(visit.stage)->title)) +
        "</b>&nbsp; ";
    switch (visit.fate) {
    case Visit::Fate::Dropped: return recordCard(document, {}, title + colouredHtml("Dropped here", colours().warning));
    case Visit::Fate::NotYet:
        return recordCard(document, {}, title + mutedHtml("It had not left this stage when the sample ended"));
    case Visit::Fate::Failed:
        return recordCard(
            document, {},
            title + colouredHtml("Fails here: " + proseHtml(qs(visit.element.failure->message)), colours().error));
    case Visit::Fate::Passed: break;
    }
    const bool isBatch = visit.element.lineage.isBatch;
    const std::vector<Tensor> parts =
        isBatch ? exampleIn(visit.element, visit.cursor.position) : visit.element.components;
    const QString place =
        isBatch ? "In the " + ordinal(visit.cursor.element) + " batch, at index " + number(visit.cursor.position)
                : "The " + ordinal(visit.cursor.element) + " element";
    return recordCard(document, firstImageIn(parts, px(192)).image,
                      title + mutedHtml(place) + "<br>" +
                          componentsHtml(parts, m_plan->typeOf(visit.stage), classNamesAt(*m_plan, visit.stage)));
}

} // namespace shapescope::ui
