#include "ui/views/images/label_filter.h"

#include "ui/charts/bar_chart.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/figures/figure_text.h"

#include <QCompleter>
#include <QStringListModel>

namespace shapescope::ui {
namespace {

/// The label of that number or name; failing that, all whose names contain the text.
std::set<Index> labelsMatching(const QString& text, const std::map<Index, Index>& labels, const Preview& preview) {
    std::set<Index> containing;
    for (const auto& [label, count] : labels) {
        const QString whole = searchText(labelText(label, preview));
        const bool isText = preview.layout->hasTextLabels;
        const QString name = isText ? whole : whole.section(' ', 1);
        if (text == whole || text == name || (!isText && text == QString::number(label)))
            return {label};
        if (name.contains(text))
            containing.insert(label);
    }
    return containing;
}

} // namespace

LabelFilter::LabelFilter() : m_chart(new BarChart(Qt::Vertical)), m_names(new QStringListModel(this)) {
    setAccessibleName("Show one label");
    setToolTip("The name or the number of a label");
    setClearButtonEnabled(true);
    addAction(icon("search", &Colours::muted), QLineEdit::LeadingPosition);
    auto* completer = new QCompleter(m_names, this);
    completer->setFilterMode(Qt::MatchContains);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    setCompleter(completer);
    setPlaceholderText("Label");
    connect(m_chart, &BarChart::barClicked, this, [this](int bar) {
        const QString name = m_chart->bars()[bar].name;
        setText(text() == name ? QString() : name);
    });
}

std::optional<std::set<Index>> LabelFilter::apply(const Preview& preview) {
    const ClassNames classes = preview.type.classNames();
    std::map<Index, Index> counts = preview.labelCounts;
    // A class that no longer comes keeps its place, so that the gap shows.
    for (Index label = 0; classes && label < std::ssize(*classes); ++label)
        counts.emplace(label, 0);
    const QString wanted = searchText(text());
    std::optional<std::set<Index>> chosen;
    if (!wanted.isEmpty())
        chosen = labelsMatching(wanted, counts, preview);
    std::vector<BarChart::Bar> bars;
    QStringList names;
    for (const auto& [label, count] : counts) {
        names << labelText(label, preview);
        const auto tone = chosen && chosen->contains(label) ? BarChart::Tone::Strong : BarChart::Tone::Plain;
        bars.push_back({names.back(), static_cast<double>(count), amount(count, nounOf(preview.layout->kind)), tone});
    }
    m_chart->setAccessibleName(preview.layout->kind == ViewLayout::Kind::Images ? "Images per label"
                                                                                : "Examples per label");
    if (preview.layout->hasTextLabels)
        std::ranges::sort(bars, {}, &BarChart::Bar::name);
    m_chart->setBars(std::move(bars));
    if (m_names->stringList() != names)
        m_names->setStringList(names);
    return chosen;
}

} // namespace shapescope::ui
