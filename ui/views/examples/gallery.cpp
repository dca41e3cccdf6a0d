#include "ui/views/examples/gallery.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/view_text.h"
#include "ui/views/examples/charts_strip.h"
#include "ui/views/examples/draws_pane.h"
#include "ui/views/examples/enlarged.h"
#include "ui/views/examples/legend.h"
#include "ui/views/examples/row_table.h"
#include "ui/views/examples/views_dialog.h"
#include "ui/views/figures/figure_text.h"
#include "ui/views/images/image_grid.h"
#include "ui/views/images/label_filter.h"

#include <QComboBox>
#include <QKeyEvent>
#include <QScrollBar>
#include <QSlider>
#include <QStackedWidget>

#include <algorithm>

namespace shapescope::ui {

Gallery::Gallery(Inspection& inspection, Inspector& inspector)
    : m_inspection(inspection), m_inspector(inspector), m_labels(new LabelFilter),
      m_labelKind(comboBox("Kind of label", {"fine", "coarse"})),
      m_grouping(comboBox("Grouping", {"In order", "By label", "By batch"})),
      m_compare(iconButton("compare", "Before and after this stage",
                           [this] { m_inspection.setComparing(m_compare->isChecked()); })),
      m_draws(iconButton("draws", "Many draws of this record",
                         [this] { setMode(m_mode == Mode::Draws ? Mode::All : Mode::Draws); })),
      m_showAs(
          iconButton("view", "Choose how each component is shown", [this] { showViewsDialog(this, m_inspection); })),
      m_zoom(new QSlider(Qt::Horizontal)),
      m_charts(new ChartsStrip(m_labels->chart(), m_filter, [this] { startOver(); })),
      m_legend(new Legend(m_filter, [this] { invalidate(); })), m_status(richLabel({}, "muted")),
      m_current(richLabel({})),
      m_enlarge(button("Enlarge", [this] { setMode(m_mode == Mode::All ? Mode::Large : Mode::All); })),
      m_grid(new ImageGrid), m_table(new RowTable(m_filter)), m_large(new Enlarged(inspection)),
      m_drawsPane(new DrawsPane(inspection)), m_hint(new QWidget), m_stack(new QStackedWidget) {
    QVBoxLayout* layout = column(this, 12, 6);
    layout->setContentsMargins(12, 8, 12, 8);
    layout->addWidget(m_controls = makeControls());
    layout->addWidget(m_stack, 1);
    layout->addWidget(m_footer = makeFooter());
    column(m_hint, 0, 0);
    for (QWidget* pane : std::initializer_list<QWidget*>{m_hint, m_grid, m_table, m_large, m_drawsPane})
        m_stack->addWidget(pane);
    m_stack->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    Document& document = inspection.document();
    markStaleIfSlow(*this, inspection);
    connect(&inspection, &Inspection::previewChanged, this, [this] {
        // Out of sight, they would keep the memory of the old examples.
        if (!isVisible()) {
            m_grid->setImages(nullptr, {}, ImageGrid::Grouping::None);
            m_table->setRows(nullptr, {});
        }
        invalidate();
    });
    connect(&inspection, &Inspection::currentChanged, this, &Gallery::showCurrent);
    connect(&document, &Document::cursorChanged, this, [this] {
        m_grid->setSelected(m_inspection.document().cursor());
        m_table->setSelected(m_inspection.document().cursor());
    });
    connect(&document, &Document::selectionChanged, this, [this] { m_grid->setSelected({}); });
    connect(&document, &Document::opened, this, [this] {
        m_labels->clear();
        m_filter = {};
        m_mode = Mode::All;
        m_grid->setSelected({});
    });
    connect(m_grid, &ImageGrid::picked, &document, &Document::moveCursor);
    connect(m_table, &RowTable::picked, &document, &Document::moveCursor);
    connect(m_grid, &ImageGrid::activated, this, [this] { setMode(Mode::Large); });
    connect(m_table, &RowTable::activated, this, [this] { setMode(Mode::Large); });
    connect(m_table, &RowTable::filtered, this, &Gallery::startOver);
    for (ImageGrid* grid : {m_grid, &m_drawsPane->grid()})
        connect(grid, &ImageGrid::zoomed, this, [this](int steps) { m_zoom->setValue(m_zoom->value() + steps); });
}

void Gallery::startOver() {
    m_grid->verticalScrollBar()->setValue(0);
    m_table->verticalScrollBar()->setValue(0);
    invalidate();
}

void Gallery::refresh() {
    const PreviewPtr& preview = m_inspection.preview();
    const bool hasExamples = preview && !preview->thumbnails.empty();
    m_controls->setVisible(hasExamples);
    if (hasExamples)
        return showExamples(preview);
    m_grid->setImages(nullptr, {}, ImageGrid::Grouping::None);
    m_table->setRows(nullptr, {});
    if (!preview || preview->elementCount == 0)
        return showHint(noDataHint(m_inspection));
    auto* actions = new QWidget;
    actions->setLayout(row({button("Show the values", [this] { m_inspector.showTab(Inspector::Tab::Values); }),
                            button("Show as…", [this] { showViewsDialog(this, m_inspection); })}));
    showHint(emptyHint("There is no view of what leaves " + stageName(m_inspection, preview->stage),
                       "Its elements are `" + qs(preview->type.element.text()).left(300) +
                           "`.\n\nThere are views of images, masks, boxes, text, series, audio and tables.",
                       actions));
}

void Gallery::showExamples(const PreviewPtr& preview) {
    const bool hasLabels = !preview->labelCounts.empty();
    const bool isTable = preview->layout->kind == ViewLayout::Kind::Table;
    const auto chosen = hasLabels ? m_labels->apply(*preview) : std::nullopt;
    // An example that is looked for may be yet to come.
    ExampleFilter filter = m_filter;
    filter.fitTo(*preview);
    if (preview->isFinished)
        m_filter = filter;
    showControls(*preview);

    std::vector<int> cells;
    for (int i = 0; i < std::ssize(preview->thumbnails); ++i)
        if (const Thumbnail& one = preview->thumbnails[i];
            (!chosen || (one.label && chosen->contains(*one.label))) && filter.admits(one, *preview))
            cells.push_back(i);
    const auto asked = static_cast<ImageGrid::Grouping>(
        m_grouping->isHidden() && m_mode == Mode::All ? 0 : m_grouping->currentIndex());
    const bool canGroup = asked == ImageGrid::Grouping::None ||
                          (asked == ImageGrid::Grouping::ByBatch ? preview->type.batchAxes > 0 : hasLabels);
    m_table->setRows(isTable ? preview : nullptr, isTable ? cells : std::vector<int>());
    m_table->setSelected(m_inspection.document().cursor());
    m_grid->setImages(preview, std::move(cells), canGroup ? asked : ImageGrid::Grouping::None);
    m_grid->setStale(m_inspection.isPreviewStale());
    const bool isFiltered = chosen || !filter.isEmpty();
    if (isFiltered && !m_inspection.isPreviewStale() && m_grid->selectedCell() < 0)
        m_grid->pickRelative(0);
    showStatus(*preview, isFiltered, canGroup);

    if (m_grid->count() == 0)
        return showHint(emptyHint(
            chosen && chosen->empty() ? "There is no such label"
            : filter.isEmpty()        ? QString("No %1 has that label here").arg(nounOf(preview->layout->kind))
                                      : "Nothing meets all those choices",
            chosen ? "Type a name or a number, or click a bar." : "Each bar that you click narrows them down.",
            button(filter.isEmpty() ? "Show all labels" : "Show all", [this] {
                m_labels->clear();
                m_filter = {};
                startOver();
            })));
    QWidget* const panes[] = {isTable ? static_cast<QWidget*>(m_table) : m_grid, m_large, m_drawsPane};
    m_stack->setCurrentWidget(panes[static_cast<int>(m_mode)]);
    m_stack->update();
    m_enlarge->setText(m_mode == Mode::All ? "Enlarge" : "Back to all");
    m_footer->show();
    showCurrent();
}

void Gallery::showStatus(const Preview& preview, bool isFiltered, bool canGroup) {
    QStringList notes = {(isFiltered ? number(m_grid->count()) + " of " : "") +
                         amount(std::ssize(preview.thumbnails), nounOf(preview.layout->kind)) + " " +
                         leavingHtml(m_inspection)};
    if (m_compare->isChecked() && m_mode == Mode::All)
        notes << (!preview.hasBefore                                ? "a source has nothing before it"
                  : preview.layout->kind == ViewLayout::Kind::Table ? "an arrow leads from before to after"
                                                                    : "before on the left, after on the right");
    if (!canGroup)
        notes << (m_grouping->currentText() == "By batch" ? "they are not in batches here"
                                                          : "they have no labels to group by");
    for (const QString& note : notesOn(preview))
        notes << note.toHtmlEscaped();
    const Completeness read = previewCompleteness(m_inspection);
    const bool lacksSome = preview.summary->leftOutCount > 0 && preview.isFinished && read != Completeness::Stale;
    m_status->setText(badgeHtml(lacksSome ? Completeness::Sample : read) + "&nbsp; " + notes.join(" · "));
}

void Gallery::showHint(QWidget* hint) {
    clear(m_hint->layout());
    m_hint->layout()->addWidget(hint);
    m_stack->setCurrentWidget(m_hint);
    m_footer->hide();
}

void Gallery::showCurrent() {
    const ElementDetail* current = m_inspection.current();
    const PreviewPtr& preview = m_inspection.preview();
    if (!current || current->state != ElementDetail::State::Found)
        return m_current->clear();
    if (!preview || !preview->layout || preview->revision != current->revision || preview->stage != current->stage)
        return;
    const ExampleIndex index = m_inspection.document().cursor();
    const auto shown = std::ranges::find(preview->thumbnails, index, &Thumbnail::index);
    const bool isShown = shown != preview->thumbnails.end();
    const bool isWide = width() >= px(520);
    QStringList facts;
    if (current->record)
        facts << recordName(*current->record);
    if (preview->type.batchAxes > 0 && isWide)
        facts << "batch " + number(current->index + 1);
    if (const Examples examples(preview->type, current->element);
        preview->type.image >= 0 && index.position < examples.count() && (isWide || !isShown || !shown->figure))
        facts << qs(specOf(examples.image(index.position)).text()).replace(' ', QChar::Nbsp);
    if (isShown && shown->figure && (preview->type.image >= 0 || m_mode != Mode::All))
        facts << factsOf(*shown->figure, *preview->layout);
    const QString name = isShown && shown->label ? labelText(*shown->label, *preview) : QString();
    m_current->setText((name.isEmpty() ? "" : "<b>" + name.toHtmlEscaped() + "</b>&nbsp; ") +
                       mutedHtml(facts.join(" · ").toHtmlEscaped()));
}

void Gallery::setMode(Mode mode) {
    m_grid->pickRelative(0);
    m_mode = mode;
    refresh();
    (mode == Mode::Draws ? &m_drawsPane->grid() : m_stack->currentWidget())->setFocus();
}

void Gallery::resizeEvent(QResizeEvent*) {
    invalidate();
}

void Gallery::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape && m_mode != Mode::All)
        setMode(Mode::All);
    else
        LazyPane::keyPressEvent(event);
}

} // namespace shapescope::ui
