#include "ui/views/records/follow_page.h"

#include "ui/look/images.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/record_card.h"
#include "ui/views/common/stepper.h"
#include "ui/views/common/view_text.h"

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
    m_job.start([this, file = inspection().inspected(), record = m_record, via = m_viaStage](const Job::Context& job) {
        job.deliver([this, visits = file.follow(record, via, job.cancel)] { m_visits = visits; });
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
    for (const Visit& visit : m_visits)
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
    const bool isBatch = visit.element.lineage.isBatch;
    const QString place =
        isBatch ? "In the " + ordinal(visit.index.element) + " batch, at index " + number(visit.index.position)
                : "The " + ordinal(visit.index.element) + " element";
    return recordCard(document, toQImage(firstImageIn(visit.components, px(192))),
                      title + mutedHtml(place) + "<br>" +
                          componentsHtml(visit.components, inspection().typeOf(visit.stage)));
}

} // namespace shapescope::ui
