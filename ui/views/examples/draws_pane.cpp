#include "ui/views/examples/draws_pane.h"

#include "core/inspect/view_summary.h"
#include "ui/look/text.h"
#include "ui/views/common/view_text.h"
#include "ui/views/images/image_grid.h"

#include <numeric>

namespace shapescope::ui {
namespace {

constexpr int drawCount = 24;

} // namespace

DrawsPane::DrawsPane(Inspection& inspection)
    : m_inspection(inspection), m_caption(label({})), m_grid(new ImageGrid), m_job([this](const QString& failure) {
          if (!failure.isEmpty())
              showDraws(nullptr, failure);
      }) {
    m_grid->setAccessibleName("Draws of the record");
    m_caption->setIndent(4);
    QVBoxLayout* layout = column(this, 0, 6);
    layout->addWidget(m_caption);
    layout->addWidget(m_grid, 1);
    connect(&inspection, &Inspection::currentChanged, this, &LazyPane::invalidate);
    connect(&inspection, &Inspection::viewsChanged, this, &LazyPane::invalidate);
    connect(&inspection.document(), &Document::subjectChanged, this, [this] {
        m_job.cancel();
        m_grid->setStale(true);
    });
}

void DrawsPane::refresh() {
    const ElementDetail* current = m_inspection.current();
    if (!current || current->revision != m_inspection.inspected().revision())
        return;
    m_job.cancel();
    if (!current->record)
        return showDraws(nullptr, "This element comes from no single record. Select a stage nearer the source.");
    const QString what = recordName(*current->record) + " as it leaves " + stageName(m_inspection, current->stage);
    m_caption->setText("Drawing " + what + "…");
    m_grid->setStale(true);
    m_job.start([this, what, file = m_inspection.inspected(), record = *current->record,
                 redraw = m_inspection.redrawing(*current->record, current->stage),
                 options = PreviewOptions{.stage = current->stage, .views = m_inspection.views()}](
                    const Job::Context& job) mutable {
        options.cancel = job.cancel;
        const Counterpart drawn = redraw ? redraw(job.cancel) : Counterpart{file, record, options.stage};
        options.stage = drawn.stage;
        const auto draws = std::make_shared<const Preview>(drawsOf(drawn.file, drawn.record, drawCount, options));
        const bool areAlike = draws->elementCount > 1 && draws->summary && draws->summary->areAlike;
        const QString text = amount(draws->elementCount, "draw") + " of " + what +
                             (areAlike ? ". All are the same: nothing draws it anew in each epoch." : ".");
        job.deliver([this, draws, text] { showDraws(draws, text); });
    });
}

void DrawsPane::showDraws(const PreviewPtr& draws, const QString& text) {
    std::vector<int> cells(draws ? draws->thumbnails.size() : 0);
    std::iota(cells.begin(), cells.end(), 0);
    m_caption->setText(text);
    m_grid->setImages(draws, std::move(cells), ImageGrid::Grouping::None);
    m_grid->setSelected({-1});
    m_grid->setStale(false);
}

} // namespace shapescope::ui
