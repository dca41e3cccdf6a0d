#include "core/base/text.h"
#include "core/inspect/python_text.h"
#include "ui/document/commands.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/examples/charts_strip.h"
#include "ui/views/examples/draws_pane.h"
#include "ui/views/examples/gallery.h"
#include "ui/views/examples/legend.h"
#include "ui/views/images/image_grid.h"
#include "ui/views/images/label_filter.h"

#include <QComboBox>
#include <QSlider>

#include <array>

// What stands above and below the examples.

namespace shapescope::ui {
namespace {

constexpr std::array sides = {24, 32, 52, 72, 96, 128, 176, 256};
constexpr int usualZoom = 3;

} // namespace

QWidget* Gallery::makeControls() {
    m_compare->setCheckable(true);
    m_compare->setText("Compare");
    m_draws->setCheckable(true);
    m_draws->setText("Draws");
    m_showAs->setText("Show as");
    m_zoom->setAccessibleName("Size of the images");
    m_zoom->setToolTip("Size of the examples (Ctrl+wheel)");
    m_zoom->setRange(0, sides.size() - 1);
    m_zoom->setPageStep(1);
    connect(m_zoom, &QSlider::valueChanged, this, [this](int zoom) {
        m_grid->setSide(sides[zoom]);
        m_drawsPane->grid().setSide(sides[zoom]);
    });
    m_zoom->setValue(usualZoom);
    m_labelKind->setMinimumContentsLength(4);
    m_grouping->setMinimumContentsLength(5);
    connect(m_labelKind, &QComboBox::textActivated, this, [this](const QString& kind) {
        m_labels->clear();
        if (Document& document = m_inspection.document();
            document.stage(m_source) && document.contents().hasPlace(labelPlace()))
            document.edit("Use " + kind + " labels", edit::SetCode{labelPlace(), pythonQuoted(kind.toStdString())});
    });
    connect(m_labels, &QLineEdit::textChanged, this, &Gallery::startOver);
    connect(m_grouping, &QComboBox::currentIndexChanged, this, &Gallery::startOver);

    auto* controls = new QWidget;
    QVBoxLayout* layout = column(controls, 0, 5);
    layout->setContentsMargins(4, 0, 4, 0);
    QHBoxLayout* first = row({m_labels, m_labelKind, m_grouping, m_compare, m_draws, m_showAs, m_zoom}, 3);
    first->setStretch(0, 100);
    first->insertStretch(3, 1);
    layout->addLayout(first);
    layout->addWidget(m_charts);
    layout->addWidget(m_status);
    layout->addWidget(m_legend);
    // The buttons lose their words where the pane is narrow, so their width must not hold it open.
    controls->setMinimumWidth(1);
    return controls;
}

QWidget* Gallery::makeFooter() {
    auto* footer = new QWidget;
    QHBoxLayout* line = row({iconButton("previous", "Previous example", [this] { m_grid->pickRelative(-1); }),
                             iconButton("next", "Next example", [this] { m_grid->pickRelative(1); }), m_current,
                             m_enlarge, button("Follow", [this] { m_inspector.showTab(Inspector::Tab::Follow); })},
                            4);
    line->setStretch(2, 1);
    column(footer, 0, 0)->addLayout(line);
    return footer;
}

void Gallery::showControls(const Preview& preview) {
    const bool showsAll = m_mode == Mode::All;
    const bool isTable = preview.layout->kind == ViewLayout::Kind::Table;
    const bool hasLabels = !preview.labelCounts.empty();
    m_labels->setVisible(hasLabels);
    m_grouping->setVisible(showsAll && !isTable && (hasLabels || preview.type.batchAxes > 0));
    m_compare->setVisible(showsAll);
    m_draws->setChecked(m_mode == Mode::Draws);
    showLabelKinds();
    const int room = width() - (hasLabels ? px(120) : 0) - (m_labelKind->isHidden() ? 0 : px(90)) -
                     (m_grouping->isHidden() ? 0 : px(100));
    m_zoom->setVisible(m_mode != Mode::Large && !isTable && room >= px(180));
    m_zoom->setFixedWidth(room >= px(260) ? 76 : 52);
    m_compare->setToolButtonStyle(room >= px(260) ? Qt::ToolButtonTextBesideIcon : Qt::ToolButtonIconOnly);
    for (QToolButton* one : {m_draws, m_showAs})
        one->setToolButtonStyle(room >= px(one == m_draws ? 320 : 385) ? Qt::ToolButtonTextBesideIcon
                                                                       : Qt::ToolButtonIconOnly);
    // Where room is short, the examples get it.
    m_charts->describe(preview, !showsAll || height() < px(280) ? 0 : px(height() >= px(480) ? 58 : 40));
    m_legend->describe(preview, height() >= px(480) ? 16 : 6);
    m_status->setVisible(m_mode != Mode::Draws);
}

SourcePlace Gallery::labelPlace() const {
    return {.kind = SourcePlace::Kind::Argument, .stage = m_source - 1, .key = "label"};
}

void Gallery::showLabelKinds() {
    m_source = m_inspection.preview()->labelCounts.empty() ? 0 : m_inspection.preview()->labelSource;
    const Document& document = m_inspection.document();
    m_labelKind->setVisible(document.stage(m_source) != nullptr);
    m_labelKind->setCurrentIndex(literalIn(codeAt(document, labelPlace())).text == "coarse" ? 1 : 0);
}

} // namespace shapescope::ui
