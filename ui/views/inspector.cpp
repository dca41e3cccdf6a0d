#include "ui/views/inspector.h"

#include "ui/look/theme.h"
#include "ui/views/audit/audit_page.h"
#include "ui/views/common/stepper.h"
#include "ui/views/examples/gallery.h"
#include "ui/views/figures/figure_text.h"
#include "ui/views/records/bad_records_page.h"
#include "ui/views/records/follow_page.h"
#include "ui/views/shapes/overview.h"
#include "ui/views/shapes/shapes_page.h"
#include "ui/views/timing/timing_page.h"
#include "ui/views/values/values_page.h"

#include <algorithm>

namespace shapescope::ui {

Inspector::Inspector(Inspection& inspection) : m_inspection(inspection) {
    setAccessibleName("Inspector");
    setMinimumHeight(px(200));
    addTab(new Gallery(inspection, *this), "Images", "Data");
    addTab(new ValuesPage(inspection), "Values", "Data");
    addTab(new FollowPage(inspection), "Follow", "Data");
    addTab(new ShapesPage(inspection), "This stage", "Shapes");
    addTab(new Overview(inspection), "Overview", "Shapes");
    addTab(new TimingPage(inspection), "Timing", "Run");
    const int badRecords = addTab(new BadRecordsPage(inspection), "Bad records", "Run");
    addTab(new AuditPage(inspection, [this] { showTab(Tab::Follow); }), "Audit");

    connect(&inspection.document(), &Document::opened, this, [this] { m_isChoosing = true; });
    // A live run may bring the data that was missing when the tab was chosen.
    connect(&inspection.live(), &LiveRuns::started, this, [this] {
        const PreviewPtr& preview = m_inspection.preview();
        m_isChoosing |= !m_inspection.report().recorded && preview && preview->stage != preview->requestedStage;
    });
    connect(this, &GroupedTabs::currentChanged, this, [this] { m_isChoosing = false; });
    connect(&inspection, &Inspection::previewChanged, this, &Inspector::chooseTab);
    connect(&inspection, &Inspection::reportChanged, this, [this, badRecords] {
        setTabIcon(badRecords, BadRecordsPage::hasRecords(m_inspection) ? icon("error", &Colours::error) : QIcon());
    });
    // Stepping stops at the first failure, and at the last element.
    connect(&inspection, &Inspection::currentChanged, this, [this] {
        const ElementDetail* current = m_inspection.current();
        if (current && current->state != ElementDetail::State::Found) {
            const Index last = current->state == ElementDetail::State::Failed ? current->index : current->index - 1;
            m_inspection.document().moveCursor({std::max<Index>(last, 0)});
        }
    });
}

void Inspector::showTab(Tab tab) {
    m_isChoosing = false;
    setCurrentIndex(static_cast<int>(tab));
}

void Inspector::step(int elements) {
    Document& document = m_inspection.document();
    document.moveCursor({std::max<Index>(0, document.cursor().element + elements)});
    showElement();
}

void Inspector::stepToFailure() {
    goToFailure(m_inspection);
    showTab(Tab::Values);
}

void Inspector::showElement() {
    const auto tab = static_cast<Tab>(currentIndex());
    const PreviewPtr& preview = m_inspection.preview();
    const bool imagesWillDo = preview && !preview->thumbnails.empty() && preview->evidence.failureCount == 0;
    if (tab != Tab::Follow && !(tab == Tab::Examples && imagesWillDo))
        showTab(Tab::Values);
}

void Inspector::chooseTab() {
    const Preview& preview = *m_inspection.preview();
    const ViewLayout::Kind kind = preview.thumbnails.empty() ? ViewLayout::Kind::Nothing : preview.layout->kind;
    if (kind != ViewLayout::Kind::Nothing || preview.isFinished)
        setTabText(static_cast<int>(Tab::Examples), titleOf(kind));
    if (!m_isChoosing || m_inspection.isPreviewStale() || m_inspection.live().isRunning())
        return;
    // One tensor, or one number after another, is better seen as values.
    const bool isBare = kind == ViewLayout::Kind::Nothing ||
                        (kind != ViewLayout::Kind::Images && preview.isFinished && preview.thumbnails.size() == 1) ||
                        (kind == ViewLayout::Kind::Table && preview.layout->columns.size() == 1);
    if (m_inspection.report().stages.empty() && m_inspection.report().tensors.empty() &&
        m_inspection.report().models.empty())
        showTab(Tab::Examples);
    else
        showTab(!isBare ? Tab::Examples : preview.elementCount > 0 ? Tab::Values : Tab::Shapes);
}

} // namespace shapescope::ui
