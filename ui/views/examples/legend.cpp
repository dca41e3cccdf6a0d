#include "ui/views/examples/legend.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/views/figures/figure_painter.h"
#include "ui/views/figures/figure_text.h"

#include <QPainter>
#include <QSlider>

#include <algorithm>

namespace shapescope::ui {
namespace {

QIcon swatchOf(const QBrush& brush) {
    QPixmap pixmap(24, 24);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colours().rail, 1.5));
    painter.setBrush(brush);
    painter.drawRoundedRect(QRectF(1, 1, 22, 22), 5, 5);
    return pixmap;
}

} // namespace

Legend::Legend(ExampleFilter& filter, std::function<void()> changed)
    : m_filter(filter), m_changed(std::move(changed)), m_chips(wrappingRow(2)), m_opacity(new QWidget) {
    setAccessibleName("Legend");
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setAccessibleName("Opacity of the masks");
    slider->setRange(0, 10);
    slider->setPageStep(2);
    slider->setFixedWidth(64);
    slider->setValue(qRound(10 * maskOpacity()));
    connect(slider, &QSlider::valueChanged, this, [this](int tenths) {
        setMaskOpacity(tenths / 10.0);
        m_changed();
    });
    QLabel* title = label("Opacity", "muted");
    title->setWordWrap(false);
    m_opacity->setLayout(row({title, slider}, 6));
    m_opacity->layout()->setContentsMargins(0, 0, 8, 0);
    m_chips->setContentsMargins({});
    m_chips->addWidget(m_opacity);
    setLayout(m_chips);
}

/// Buttons are used again, so that one keeps the keyboard while the preview grows.
void Legend::addChip(const QIcon& icon, const QString& text, const QString& tip, bool isOn,
                     std::function<void(bool)> turn) {
    if (m_used == m_buttons.size()) {
        QToolButton* made = m_buttons.emplace_back(new QToolButton);
        made->setProperty("role", "chip");
        made->setCheckable(true);
        made->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        m_chips->addWidget(made);
    }
    QToolButton& chip = *m_buttons[m_used++];
    chip.setIcon(icon);
    chip.setIconSize({px(12), px(12)});
    chip.setFont(textFont(12));
    chip.setText(QString(text).replace("&", "&&"));
    chip.setToolTip(plainHtml(tip));
    chip.setChecked(isOn);
    chip.show();
    disconnect(&chip, &QToolButton::clicked, this, nullptr);
    connect(&chip, &QToolButton::clicked, this, [this, turn = std::move(turn)](bool on) {
        turn(on);
        m_changed();
    });
}

void Legend::addClasses(const Preview& preview, int mostClasses) {
    const ViewSummary& summary = *preview.summary;
    const ClassNames& names = preview.type.element.components[preview.layout->shownAs(View::Mask)[0]].classNames;
    std::vector<std::pair<Index, Index>> classes(summary.classPixels.begin(), summary.classPixels.end());
    std::ranges::stable_sort(classes, std::greater(), &std::pair<Index, Index>::second);
    Index all = summary.strayPixels;
    for (const auto& entry : classes)
        all += entry.second;
    QStringList others;
    for (const auto& [value, pixels] : std::span(classes).subspan(std::min<std::size_t>(mostClasses, classes.size())))
        others << labelText(value, names) + ": " + shareText(pixels, all);
    classes.resize(classes.size() - others.size());
    std::ranges::sort(classes);
    for (const auto& [value, pixels] : classes) {
        const bool isClear = value == 0 && preview.type.image >= 0;
        addChip(swatchOf(isClear ? QBrush() : classColour(value)),
                labelText(value, names) + ": " + shareText(pixels, all),
                "The share of the pixels that have this class. Click to show only masks that hold it.",
                m_filter.maskClass == value,
                [this, chosen = value](bool on) { m_filter.maskClass = on ? std::optional(chosen) : std::nullopt; });
    }
    if (!others.isEmpty())
        addChip({}, number(others.size()) + " more", others.mid(0, 60).join(", "), false,
                [this](bool) { m_listsAll = true; });
    if (summary.strayPixels > 0)
        addChip(swatchOf(strayBrush()), "no class: " + shareText(summary.strayPixels, all),
                "Values between classes, as a resize that blends or a division leaves them. Click to show only masks "
                "that hold some.",
                m_filter.flaw == figure::Flaw::StrayValues,
                [this](bool on) { m_filter.flaw = on ? std::optional(figure::Flaw::StrayValues) : std::nullopt; });
}

void Legend::describe(const Preview& preview, int mostClasses) {
    constexpr int mostListed = 60;
    const bool hasMasks = !preview.layout->shownAs(View::Mask).empty();
    m_used = 0;
    m_listsAll = m_listsAll && hasMasks;
    m_opacity->setVisible(hasMasks && preview.type.image >= 0);
    if (hasMasks)
        addClasses(preview, m_listsAll ? mostListed : mostClasses);
    for (const auto& [flaw, count] : preview.summary->flawCounts)
        if (flaw != figure::Flaw::StrayValues)
            addChip(icon("warning", &Colours::warning), number(count) + " " + flawText(flaw), "Show these only",
                    m_filter.flaw == flaw,
                    [this, chosen = flaw](bool on) { m_filter.flaw = on ? std::optional(chosen) : std::nullopt; });
    for (QToolButton* spare : std::span(m_buttons).subspan(m_used))
        spare->hide();
    setVisible(m_used > 0);
}

} // namespace shapescope::ui
