#include "ui/views/images/gallery.h"

#include "core/base/text.h"
#include "core/inspect/python_text.h"
#include "ui/charts/bar_chart.h"
#include "ui/document/commands.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/view_text.h"
#include "ui/views/images/image_grid.h"
#include "ui/views/images/label_filter.h"
#include "ui/views/images/pixel_view.h"

#include <QComboBox>
#include <QKeyEvent>
#include <QScrollBar>
#include <QSlider>
#include <QStackedWidget>

#include <array>

namespace shapescope::ui {
namespace {

constexpr std::array sides = {24, 32, 52, 72, 96, 128, 176, 256};
constexpr int usualZoom = 3;

} // namespace

Gallery::Gallery(Inspection& inspection, Inspector& inspector)
    : m_inspection(inspection), m_inspector(inspector), m_filter(new LabelFilter),
      m_labelKind(comboBox("Kind of label", {"fine", "coarse"})),
      m_grouping(comboBox("Grouping", {"In order", "By label", "By batch"})),
      m_compare(iconButton("compare", "Before and after this stage",
                           [this] { m_inspection.setComparing(m_compare->isChecked()); })),
      m_zoom(new QSlider(Qt::Horizontal)), m_chartCaption(label({}, "muted")), m_status(richLabel({}, "muted")),
      m_current(richLabel({})), m_enlarge(button("Enlarge", [this] { enlarge(!m_pixels->isVisible()); })),
      m_grid(new ImageGrid), m_pixels(new PixelView), m_hint(new QWidget), m_stack(new QStackedWidget) {
    QVBoxLayout* layout = column(this, 12, 6);
    layout->setContentsMargins(12, 10, 12, 8);
    layout->addWidget(m_controls = makeControls());
    layout->addWidget(m_stack, 1);
    layout->addWidget(m_footer = makeFooter());
    column(m_hint, 0, 0);
    m_stack->addWidget(m_hint);
    m_stack->addWidget(m_grid);
    m_stack->addWidget(m_pixels);

    Document& document = inspection.document();
    markStaleIfSlow(*this, inspection);
    connect(&inspection, &Inspection::previewChanged, this, [this] {
        // Out of sight, the grid would keep the memory of the old images.
        if (!isVisible())
            m_grid->setImages(nullptr, {}, ImageGrid::Grouping::None);
        invalidate();
    });
    connect(&inspection, &Inspection::currentChanged, this, &Gallery::showCurrent);
    connect(&document, &Document::cursorChanged, this,
            [this] { m_grid->setSelected(m_inspection.document().cursor()); });
    connect(&document, &Document::selectionChanged, this, [this] { m_grid->setSelected({}); });
    connect(&document, &Document::opened, this, [this] {
        m_filter->clear();
        m_grid->setSelected({});
        m_stack->setCurrentWidget(m_grid);
    });
    connect(m_grid, &ImageGrid::picked, &document, &Document::moveCursor);
    connect(m_grid, &ImageGrid::activated, this, [this] { enlarge(true); });
    connect(m_grid, &ImageGrid::zoomed, this, [this](int steps) { m_zoom->setValue(m_zoom->value() + steps); });
}

QWidget* Gallery::makeControls() {
    m_compare->setCheckable(true);
    m_compare->setText("Compare");
    m_compare->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_zoom->setAccessibleName("Size of the images");
    m_zoom->setToolTip("Size of the images (Ctrl+wheel)");
    m_zoom->setRange(0, sides.size() - 1);
    m_zoom->setPageStep(1);
    m_zoom->setFixedWidth(76);
    connect(m_zoom, &QSlider::valueChanged, this, [this](int zoom) { m_grid->setSide(sides[zoom]); });
    m_zoom->setValue(usualZoom);
    m_labelKind->setMinimumContentsLength(4);
    m_grouping->setMinimumContentsLength(5);
    connect(m_labelKind, &QComboBox::textActivated, this, [this](const QString& kind) {
        m_filter->clear();
        if (Document& document = m_inspection.document();
            document.stage(m_source) && document.contents().hasPlace(labelPlace()))
            document.edit("Use " + kind + " labels", edit::SetCode{labelPlace(), pythonQuoted(kind.toStdString())});
    });
    const auto startOver = [this] {
        m_grid->verticalScrollBar()->setValue(0);
        invalidate();
    };
    connect(m_filter, &QLineEdit::textChanged, this, startOver);
    connect(m_grouping, &QComboBox::currentIndexChanged, this, startOver);

    auto* controls = new QWidget;
    QVBoxLayout* layout = column(controls, 0, 6);
    layout->setContentsMargins(4, 0, 4, 0);
    QHBoxLayout* first = row({m_filter, m_labelKind, m_grouping, m_compare, m_zoom}, 6);
    first->setStretch(0, 1);
    first->insertStretch(2, 0);
    layout->addLayout(first);
    QVBoxLayout* chart = column(nullptr, 0, 2);
    chart->addWidget(m_chartCaption);
    chart->addWidget(m_filter->chart());
    layout->addLayout(chart);
    layout->addWidget(m_status);
    return controls;
}

QWidget* Gallery::makeFooter() {
    auto* footer = new QWidget;
    QHBoxLayout* line = row({iconButton("previous", "Previous image", [this] { m_grid->pickRelative(-1); }),
                             iconButton("next", "Next image", [this] { m_grid->pickRelative(1); }), m_current,
                             m_enlarge, button("Follow", [this] { m_inspector.showTab(Inspector::Tab::Follow); })},
                            4);
    line->setStretch(2, 1);
    column(footer, 0, 0)->addLayout(line);
    return footer;
}

void Gallery::refresh() {
    const PreviewPtr& preview = m_inspection.preview();
    const bool hasImages = preview && !preview->thumbnails.empty();
    m_controls->setVisible(hasImages);
    if (hasImages)
        return showImages(preview);
    m_grid->setImages(nullptr, {}, ImageGrid::Grouping::None);
    const DatasetSpec* type = preview && preview->elementCount > 0 ? &preview->type : nullptr;
    if (!type)
        return showHint(noDataHint(m_inspection));
    showHint(emptyHint("No images leave " + stageName(m_inspection, preview->stage),
                       "Its elements are `" + qs(type->element.text()).left(300) +
                           "`.\n\nAn image has a height, a width and 1, 3 or 4 channels.",
                       button("Show the values", [this] { m_inspector.showTab(Inspector::Tab::Values); })));
}

void Gallery::showImages(const PreviewPtr& preview) {
    const bool hasLabels = !preview->labelCounts.empty();
    const bool isLarge = m_stack->currentWidget() == m_pixels;
    const auto chosen = hasLabels ? m_filter->apply(*preview) : std::nullopt;
    m_filter->setEnabled(hasLabels);
    m_filter->setPlaceholderText(hasLabels ? "Find a label" : "No class numbers");
    showLabelChart(*preview, hasLabels && !isLarge);
    for (QWidget* control : std::initializer_list<QWidget*>{m_grouping, m_compare, m_zoom})
        control->setVisible(!isLarge);
    showLabelKinds();

    std::vector<int> cells;
    for (int i = 0; i < std::ssize(preview->thumbnails); ++i)
        if (const auto& label = preview->thumbnails[i].label; !chosen || (label && chosen->contains(*label)))
            cells.push_back(i);
    const auto asked = static_cast<ImageGrid::Grouping>(m_grouping->currentIndex());
    const bool byBatch = asked == ImageGrid::Grouping::ByBatch;
    const bool canGroup = asked == ImageGrid::Grouping::None || (byBatch ? preview->type.batchAxes > 0 : hasLabels);
    m_grid->setImages(preview, std::move(cells), canGroup ? asked : ImageGrid::Grouping::None);
    m_grid->setStale(m_inspection.isPreviewStale());
    if (chosen && !m_inspection.isPreviewStale() && m_grid->selectedCell() < 0)
        m_grid->pickRelative(0);

    QStringList notes = {(chosen ? number(m_grid->count()) + " of " : "") +
                         amount(std::ssize(preview->thumbnails), "image") + " " + leavingHtml(m_inspection)};
    if (m_compare->isChecked() && !isLarge)
        notes << (preview->hasBefore ? "before on the left, after on the right" : "a source has nothing before it");
    if (!canGroup)
        notes << (byBatch ? "they are not in batches here" : "they have no labels to group by");
    if (!preview->remark.empty())
        notes << qs(preview->remark);
    m_status->setText(badgeHtml(previewCompleteness(m_inspection)) + "&nbsp; " + notes.join(" · "));

    if (m_grid->count() == 0)
        return showHint(emptyHint(chosen->empty() ? "There is no such label" : "No image has that label here",
                                  "Type a name or a number, or click a bar.",
                                  button("Show all labels", [this] { m_filter->clear(); })));
    if (!isLarge)
        m_stack->setCurrentWidget(m_grid);
    m_enlarge->setText(isLarge ? "Back to all" : "Enlarge");
    m_footer->show();
    showCurrent();
}

void Gallery::showHint(QWidget* hint) {
    clear(m_hint->layout());
    m_hint->layout()->addWidget(hint);
    m_stack->setCurrentWidget(m_hint);
    m_footer->hide();
}

void Gallery::showLabelChart(const Preview& preview, bool wanted) {
    // Where room is short, the images get it.
    const bool isShown = wanted && height() >= px(280);
    m_filter->chart()->setFixedHeight(px(height() >= px(480) ? 58 : 40));
    m_filter->chart()->setVisible(isShown);
    m_chartCaption->setVisible(isShown);
    if (!isShown)
        return;
    const auto [least, most] =
        std::ranges::minmax_element(preview.labelCounts, {}, &std::pair<const Index, Index>::second);
    m_chartCaption->setFont(textFont(11));
    m_chartCaption->setText("Images per label: " + number(least->second) +
                            (least->second == most->second ? " each" : " to " + number(most->second)) +
                            ". Click a bar to show that label only.");
}

SourcePlace Gallery::labelPlace() const {
    return {.kind = SourcePlace::Kind::Argument, .stage = m_source - 1, .key = "label"};
}

void Gallery::showLabelKinds() {
    m_source = m_inspection.preview()->labelSource;
    const Document& document = m_inspection.document();
    m_labelKind->setVisible(document.stage(m_source) != nullptr);
    m_labelKind->setCurrentIndex(literalIn(codeAt(document, labelPlace())).text == "coarse" ? 1 : 0);
}

void Gallery::showCurrent() {
    const ElementDetail* current = m_inspection.current();
    if (!current || current->state != ElementDetail::State::Found) {
        m_pixels->setTensor({});
        return m_current->clear();
    }
    const DatasetSpec& type = current->type;
    const Examples examples(type, current->element);
    const Index position = current->example.position;
    const Tensor image = position < examples.count() ? examples.image(position) : Tensor();
    QStringList facts;
    if (current->record)
        facts << recordName(*current->record);
    if (type.batchAxes > 0)
        facts << "batch " + number(current->index + 1);
    facts << qs(specOf(image).text()).replace(' ', QChar::Nbsp);
    const std::optional<Index> label = position < examples.count() ? examples.label(position) : std::nullopt;
    const QString name = label ? labelText(*label, type.classNames()) : QString();
    m_current->setText((label ? "<b>" + name.toHtmlEscaped() + "</b>&nbsp; " : "") +
                       mutedHtml(facts.join(" · ").toHtmlEscaped()));
    if (m_stack->currentWidget() == m_pixels)
        m_pixels->setTensor(image);
}

void Gallery::enlarge(bool large) {
    m_grid->pickRelative(0);
    m_stack->setCurrentWidget(large ? static_cast<QWidget*>(m_pixels) : m_grid);
    m_stack->currentWidget()->setFocus();
    refresh();
}

void Gallery::resizeEvent(QResizeEvent* event) {
    if (event->size().height() != event->oldSize().height())
        invalidate();
}

void Gallery::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape && m_pixels->isVisible())
        enlarge(false);
    else
        LazyPane::keyPressEvent(event);
}

} // namespace shapescope::ui
