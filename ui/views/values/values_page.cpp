#include "ui/views/values/values_page.h"

#include "core/tensor/composite.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/record_card.h"
#include "ui/views/common/stepper.h"
#include "ui/views/common/view_text.h"
#include "ui/views/values/element_list.h"
#include "ui/views/values/tensor_table.h"

#include <QHeaderView>
#include <QScrollArea>
#include <QTableWidget>

namespace shapescope::ui {
namespace {

bool isScalar(const Tensor& tensor) {
    return outerShape(tensor).rank() == 0;
}

QString statisticsHtml(const ValueSummary& statistics) {
    const auto figure = [](const char* name, const QString& value) {
        return mutedHtml(name) + "&nbsp;" + value + "&nbsp;&nbsp; ";
    };
    const auto real = [](double value) { return QString::number(value, 'g', 6); };
    QString html;
    if (statistics.finiteCount > 0)
        html = figure("Minimum", real(statistics.least)) + figure("Maximum", real(statistics.most)) +
               figure("Mean", real(statistics.sum / static_cast<double>(statistics.finiteCount)));
    if (statistics.finiteCount + statistics.nanCount + statistics.infinityCount > 0)
        html += figure("NaN", colouredHtml(number(statistics.nanCount),
                                           statistics.nanCount > 0 ? colours().error : colours().text));
    if (statistics.infinityCount > 0)
        html += figure("Infinite", colouredHtml(number(statistics.infinityCount), colours().error));
    return html;
}

} // namespace

ValuesPage::ValuesPage(Inspection& inspection)
    : m_inspection(inspection), m_components(new QTableWidget(0, 3)),
      m_toFailure(button(
          "To the first failure", [this] { goToFailure(m_inspection); }, "link")),
      m_statistics(richLabel({})), m_table(new TensorTable), m_elements(new ElementList(inspection)),
      m_found(scrolling(new QWidget)), m_otherwise(new QVBoxLayout) {
    m_components->setAccessibleName("Components");
    m_components->setSelectionBehavior(QTableView::SelectRows);
    m_components->setSelectionMode(QTableView::SingleSelection);
    m_components->setEditTriggers(QTableView::NoEditTriggers);
    m_components->setShowGrid(false);
    m_components->setWordWrap(false);
    m_components->setTabKeyNavigation(false);
    m_components->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_components->horizontalHeader()->hide();
    m_components->horizontalHeader()->setStretchLastSection(true);
    m_components->verticalHeader()->hide();
    connect(m_components, &QTableWidget::currentCellChanged, this, &ValuesPage::showComponent);

    // In a low pane the page scrolls, so that its controls do not overlap.
    for (QWidget* table : std::initializer_list<QWidget*>{m_table, m_elements}) {
        table->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
        table->setMinimumHeight(px(180));
    }
    QVBoxLayout* found = column(m_found->widget(), 0, 8);
    found->addWidget(m_components);
    QHBoxLayout* figures = row({m_statistics, m_toFailure});
    figures->setStretch(0, 1);
    found->addLayout(figures);
    found->addWidget(m_table, 1);
    found->addWidget(m_elements, 1);
    m_elements->hide();
    found->addStretch();
    QVBoxLayout* layout = column(this, 0, 8);
    layout->setContentsMargins(16, 12, 16, 10);
    layout->addWidget(new Stepper(inspection, false));
    layout->addWidget(m_found, 1);
    layout->addLayout(m_otherwise);
    invalidateOnChange(*this, inspection);
    connect(&inspection, &Inspection::currentChanged, this, &LazyPane::invalidate);
    connect(&Theme::instance(), &Theme::changed, this, [this] { m_shown.reset(); });
}

void ValuesPage::refresh() {
    const ElementDetail* current = m_inspection.current();
    const bool isFound = current && current->state == ElementDetail::State::Found;
    clear(m_otherwise);
    m_found->setVisible(isFound);
    m_toFailure->setVisible(isFound && m_inspection.report().evidence.failureCount > 0);
    if (isFound) {
        const bool isShown = m_shown && m_shown->revision == current->revision && m_shown->stage == current->stage &&
                             m_shown->example == current->example;
        m_shown = *current;
        if (!isShown)
            listComponents();
        return;
    }
    m_shown.reset();
    if (!current || current->state != ElementDetail::State::Failed ||
        current->revision != m_inspection.inspected().revision())
        return m_otherwise->addWidget(noDataHint(m_inspection), 1);
    const Fault& fault = *current->element.failure;
    m_otherwise->addWidget(richLabel("<b>It fails in " + stageName(m_inspection, fault.stage).toHtmlEscaped() +
                                         ".</b> " + proseHtml(qs(fault.message)),
                                     "error"));
    m_otherwise->addWidget(witnessCards(m_inspection, fault.witnesses, fault.stage));
    m_otherwise->addStretch(1);
}

void ValuesPage::listComponents() {
    const DatasetSpec& type = m_shown->type;
    const std::vector<Tensor>& tensors = m_shown->element.components;
    const QStringList names = componentNames(type.element);
    const auto count = static_cast<int>(tensors.size());
    const auto firstArray = std::ranges::find_if_not(tensors, isScalar);
    const int usual = firstArray == tensors.end() ? 0 : static_cast<int>(firstArray - tensors.begin());
    const int chosen = m_components->rowCount() == count ? std::max(m_components->currentRow(), 0) : usual;
    const QSignalBlocker quiet(m_components);
    m_components->setFont(codeFont());
    m_components->setRowCount(count);
    for (int i = 0; i < count; ++i) {
        const TensorSpec& declared = type.element.components[i];
        const QStringList cells = {
            names[i], declared.dataset ? "dataset" : qs(specOf(tensors[i]).text()),
            briefValues(tensors[i], i == type.label && type.batchAxes == 0 ? type.classNames() : nullptr)};
        for (int place = 0; place < cells.size(); ++place)
            m_components->setItem(i, place, new QTableWidgetItem(cells[place]));
        m_components->item(i, 1)->setForeground(colours().muted);
        if (!declared.dataset && isScalar(tensors[i]))
            m_components->item(i, 2)->setToolTip(plainHtml(qs(itemText(tensors[i], 0)).left(2000)));
    }
    m_components->verticalHeader()->setDefaultSectionSize(px(24));
    for (const int place : {0, 1}) {
        m_components->resizeColumnToContents(place);
        m_components->setColumnWidth(place, m_components->columnWidth(place) + px(12));
    }
    m_components->setMaximumHeight(px(24) * std::min(count, 6) + 2);
    m_components->setMinimumHeight(px(24) * std::min(count, 2) + 2);
    m_components->setCurrentCell(chosen, 0);
    showComponent();
}

void ValuesPage::showComponent() {
    const int i = m_components->currentRow();
    const bool hasValues = m_shown && i >= 0 && storedValues(m_shown->element.components[i]).dtype() != DType::Variant;
    const bool isSingle = hasValues && isScalar(m_shown->element.components[i]);
    m_table->setVisible(hasValues && !isSingle);
    m_statistics->setVisible(!isSingle);
    m_elements->setVisible(isSingle);
    if (!hasValues)
        return m_statistics->setText(mutedHtml("Add Flat map or Interleave to see what a nested dataset holds."));
    if (isSingle)
        return;
    const DatasetSpec& type = m_shown->type;
    const Tensor& tensor = m_shown->element.components[i];
    const bool isLabel = i == type.label && tensor.rank() <= type.batchAxes;
    const StageReport* stage = m_inspection.stage(m_shown->stage);
    const QString kept =
        stage && !stage->thinning.empty() ? "<br>" + mutedHtml(plainHtml(qs(stage->thinning)) + ".") : "";
    m_statistics->setText(statisticsHtml(m_shown->summaries[i]) + kept);
    m_statistics->setVisible(!m_statistics->text().isEmpty());
    m_table->setTensor(tensor, isLabel ? type.classNames() : nullptr, m_shown->example.position);
}

} // namespace shapescope::ui
