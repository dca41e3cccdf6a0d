#include "ui/views/values/element_list.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/view_text.h"

#include <QHeaderView>
#include <QTableWidget>

namespace shapescope::ui {
namespace {

constexpr Index mostRows = 100;
constexpr int mostColumns = 40;

std::vector<QStringList> firstRows(const OpenFile& file, int stage, const Cancel& cancel) {
    const DatasetSpec& type = *file.outline().typeOf(stage);
    const int label = type.batchAxes == 0 ? type.label : -1;
    std::vector<QStringList> rows;
    const auto addRow = [&](const Element& element) {
        QStringList& cells = rows.emplace_back();
        for (int i = 0; i < std::ssize(element.components) && i < mostColumns; ++i)
            cells << briefValues(element.components[i], i == label ? type.classNames() : nullptr);
    };
    file.head(stage, mostRows, addRow, cancel);
    return rows;
}

} // namespace

ElementList::ElementList(Inspection& inspection)
    : m_inspection(inspection), m_caption(label({}, "muted")), m_table(new QTableWidget),
      m_job([this](const QString& failure) {
          if (!failure.isEmpty())
              m_caption->setText(failure);
      }) {
    m_table->setAccessibleName("The first elements");
    m_table->setSelectionBehavior(QTableView::SelectRows);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setEditTriggers(QTableView::NoEditTriggers);
    m_table->setWordWrap(false);
    m_table->setTabKeyNavigation(false);
    m_table->setHorizontalScrollMode(QTableView::ScrollPerPixel);
    m_table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_table->horizontalHeader()->setResizeContentsPrecision(12);
    QVBoxLayout* layout = column(this, 0, 6);
    layout->addWidget(m_caption);
    layout->addWidget(m_table, 1);
    connect(m_table, &QTableWidget::currentCellChanged, this, [this](int element) {
        if (element >= 0 && m_table->hasFocus())
            m_inspection.document().moveCursor({element});
    });
    connect(&inspection, &Inspection::currentChanged, this, &LazyPane::invalidate);
    connect(&inspection.document(), &Document::subjectChanged, this, [this] {
        m_job.cancel();
        m_revision = 0;
    });
}

void ElementList::refresh() {
    const ElementDetail* current = m_inspection.current();
    if (!current || current->revision != m_inspection.inspected().revision())
        return;
    if (current->revision != m_revision || current->stage != m_stage)
        startListing(*current);
    m_table->setFont(codeFont());
    m_table->verticalHeader()->setDefaultSectionSize(px(22));
    const QSignalBlocker quiet(m_table);
    m_table->setCurrentCell(static_cast<int>(current->index), std::max(m_table->currentColumn(), 0));
}

void ElementList::startListing(const ElementDetail& current) {
    m_revision = current.revision;
    m_caption->setText("Working…");
    if (std::exchange(m_stage, current.stage) != current.stage)
        m_table->setRowCount(0);
    m_job.start([this, file = m_inspection.inspected(), stage = m_stage](const Job::Context& job) {
        job.deliver([this, names = componentNames(file.outline().typeOf(stage)->element).mid(0, mostColumns),
                     rows = firstRows(file, stage, job.cancel)] { fill(names, rows); });
    });
}

void ElementList::fill(const QStringList& names, const std::vector<QStringList>& rows) {
    const QSignalBlocker quiet(m_table);
    m_caption->setText("The first " + amount(std::ssize(rows), "element") + ". Click one to go to it.");
    m_table->setRowCount(static_cast<int>(rows.size()));
    m_table->setColumnCount(static_cast<int>(names.size()));
    m_table->setHorizontalHeaderLabels(names);
    for (int element = 0; element < m_table->rowCount(); ++element)
        for (int place = 0; place < names.size(); ++place)
            m_table->setItem(element, place, new QTableWidgetItem(rows[element].value(place)));
    for (int place = 0; place < names.size(); ++place) {
        m_table->resizeColumnToContents(place);
        m_table->setColumnWidth(place,
                                std::min(m_table->columnWidth(place) + px(10), px(names.size() == 1 ? 500 : 220)));
    }
    invalidate();
}

} // namespace shapescope::ui
