#include "ui/views/examples/row_table.h"

#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/figures/figure_text.h"

#include <QHeaderView>
#include <QHelpEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace shapescope::ui {

/// While comparing, a cell that the stage changed says what it was. A last column has what has no such place.
class RowTable::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    PreviewPtr preview;
    std::vector<int> rows;

    void reset(PreviewPtr shown, std::vector<int> shownRows) {
        beginResetModel();
        preview = std::move(shown);
        rows = std::move(shownRows);
        m_earlier.clear();
        const ViewLayout* before = preview ? preview->layout->before.get() : nullptr;
        for (int i = 0; before && i < ownCount(); ++i) {
            const auto same = std::ranges::find(before->columns, nameOf(i), &ViewLayout::TableColumn::name);
            m_earlier.push_back(same == before->columns.end() ? -1 : static_cast<int>(same - before->columns.begin()));
        }
        endResetModel();
    }
    int ownCount() const { return preview ? static_cast<int>(preview->layout->columns.size()) : 0; }
    const std::string& nameOf(int column) const { return preview->layout->columns[column].name; }
    const Thumbnail& at(int row) const { return preview->thumbnails[rows[row]]; }

    int rowCount(const QModelIndex& = {}) const override { return static_cast<int>(rows.size()); }
    int columnCount(const QModelIndex& = {}) const override {
        return ownCount() + (std::ranges::count(m_earlier, -1) > 0);
    }
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || orientation == Qt::Vertical)
            return {};
        return section < ownCount() ? qs(nameOf(section)) : "before this stage";
    }
    QVariant data(const QModelIndex& index, int role) const override {
        const Thumbnail& shown = at(index.row());
        if (index.column() == ownCount())
            return role == Qt::DisplayRole && shown.figureBefore ? textBefore(*shown.figureBefore) : QVariant();
        const figure::Cell& cell = shown.figure->first<figure::Row>()->cells[index.column()];
        if (role == Qt::BackgroundRole && !std::isfinite(cell.number))
            return colours().errorSoft;
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
            return {};
        QString text = cellText(cell, *preview->layout, index.column());
        const auto* before = shown.figureBefore ? shown.figureBefore->first<figure::Row>() : nullptr;
        if (const int earlier = before ? m_earlier[index.column()] : -1; earlier >= 0)
            if (const QString was = cellText(before->cells[earlier], *preview->layout->before, earlier); was != text)
                text = was + " → " + text;
        return role == Qt::ToolTipRole ? plainHtml(text) : text;
    }

private:
    QString textBefore(const Figure& figure) const {
        if (const auto* row = figure.first<figure::Row>())
            return rowText(*row, *preview->layout->before);
        const auto* passage = figure.first<figure::Passage>();
        return passage ? qs(passage->text).left(300) : QString();
    }

    /// For each column, that of its name before the stage, or -1.
    std::vector<int> m_earlier;
};

class RowTable::Header : public QHeaderView {
public:
    Header(RowTable& table, ExampleFilter& filter) : QHeaderView(Qt::Horizontal), m_table(table), m_filter(filter) {
        setAccessibleName("Distributions of the columns");
    }

    QRectF slotOf(int column, int bar) const {
        const double room = sectionSize(column) - 14.0;
        const double width = std::min<double>(px(22), room / std::ssize(barsOf(column)));
        return {sectionViewportPosition(column) + 7 + bar * width, static_cast<double>(px(21)), width,
                static_cast<double>(px(26))};
    }
    QSize sizeHint() const override { return {0, px(64)}; }

protected:
    void paintSection(QPainter* painter, const QRect& area, int column) const override {
        const Model& model = *m_table.m_model;
        painter->fillRect(area, colours().chrome);
        painter->fillRect(QRect(area.bottomLeft(), area.bottomRight()), colours().border);
        const auto write = [&](const QString& text, const QFont& font, const QColor& colour, Qt::Alignment place) {
            painter->setFont(font);
            painter->setPen(colour);
            painter->drawText(area.adjusted(7, 3, -7, -3), static_cast<int>(place),
                              elided(text, font, area.width() - 14));
        };
        write(model.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString(), textFont(12, QFont::DemiBold),
              colours().text, Qt::AlignTop);
        const std::span<const Bar> bars = barsOf(column);
        if (bars.empty())
            return;
        const auto chosen = m_filter.bars.find(model.nameOf(column));
        const bool isFiltered = chosen != m_filter.bars.end();
        const auto most = static_cast<double>(std::ranges::max(bars, {}, &Bar::count).count);
        for (int i = 0; i < std::ssize(bars); ++i) {
            QRectF bar = slotOf(column, i).adjusted(0, 0, -1, 0);
            bar.setTop(bar.bottom() - std::max(bars[i].count > 0 ? 2.0 : 0, bar.height() * bars[i].count / most));
            const bool isMissing = bars[i].holds == ViewSummary::Histogram::Holds::Missing;
            painter->fillRect(bar, isFiltered && chosen->second != bars[i].name ? colours().edge
                                   : isMissing                                  ? colours().error
                                                                                : colours().accent);
        }
        const bool lacksSome = bars.back().holds == ViewSummary::Histogram::Holds::Missing;
        write(isFiltered  ? "only " + qs(chosen->second)
              : lacksSome ? number(bars.back().count) + " " + qs(bars.back().name)
                          : qs(model.preview->summary->columns[column].extent),
              textFont(10),
              isFiltered  ? colours().accent
              : lacksSome ? colours().error
                          : colours().muted,
              Qt::AlignBottom);
    }

    bool viewportEvent(QEvent* event) override {
        if (event->type() == QEvent::ToolTip) {
            const auto* help = static_cast<QHelpEvent*>(event);
            const Bar* bar = barAt(help->pos());
            QToolTip::showText(help->globalPos(),
                               bar ? plainHtml(qs(bar->name) + ": " + amount(bar->count, "row")) : "");
            return true;
        }
        if (event->type() == QEvent::MouseButtonPress || event->type() == QEvent::MouseButtonDblClick) {
            const QPoint point = static_cast<QMouseEvent*>(event)->pos();
            if (const Bar* bar = barAt(point)) {
                m_filter.toggleBar(m_table.m_model->nameOf(logicalIndexAt(point)), bar->name);
                m_table.filtered();
                return true;
            }
        }
        return QHeaderView::viewportEvent(event);
    }

private:
    using Bar = ViewSummary::Histogram::Bar;

    std::span<const Bar> barsOf(int column) const {
        const Model& model = *m_table.m_model;
        return column >= 0 && column < model.ownCount() ? model.preview->summary->columns[column].bars
                                                        : std::span<const Bar>();
    }
    const Bar* barAt(const QPoint& point) const {
        const int column = logicalIndexAt(point);
        const std::span<const Bar> bars = barsOf(column);
        for (int i = 0; i < std::ssize(bars); ++i)
            if (slotOf(column, i).adjusted(0, 0, 0, px(6)).contains(point))
                return &bars[i];
        return nullptr;
    }

    RowTable& m_table;
    ExampleFilter& m_filter;
};

RowTable::RowTable(ExampleFilter& filter) : m_model(new Model(this)), m_header(new Header(*this, filter)) {
    setAccessibleName("Rows");
    setHorizontalHeader(m_header);
    setModel(m_model);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setHorizontalScrollMode(ScrollPerPixel);
    setTabKeyNavigation(false);
    setWordWrap(false);
    setMinimumHeight(1);
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
}

void RowTable::setRows(PreviewPtr preview, std::vector<int> rows) {
    const QPoint scrolled(horizontalScrollBar()->value(), verticalScrollBar()->value());
    m_model->reset(std::move(preview), std::move(rows));
    verticalHeader()->setDefaultSectionSize(px(25));
    for (int column = 0; column < m_model->columnCount(); ++column) {
        int width = widthOf(m_model->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString(), font());
        for (int row = 0; row < std::min(m_model->rowCount(), 12); ++row)
            width = std::max(width, widthOf(m_model->index(row, column).data().toString(), font()));
        setColumnWidth(column, std::clamp(width + 22, px(100), px(240)));
    }
    updateGeometries();
    horizontalScrollBar()->setValue(scrolled.x());
    verticalScrollBar()->setValue(scrolled.y());
}

void RowTable::setSelected(const ExampleIndex& cursor) {
    const auto found =
        std::ranges::find(m_model->rows, cursor, [this](int i) { return m_model->preview->thumbnails[i].index; });
    const QScopedValueRollback following(m_isFollowing, true);
    const int column = std::max({0, currentIndex().column(), columnAt(0)});
    setCurrentIndex(m_model->index(static_cast<int>(found - m_model->rows.begin()), column));
}

QPoint RowTable::pointOn(int column, int bar) const {
    return m_header->slotOf(column, bar).center().toPoint();
}

void RowTable::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    // A new preview selects the same row again, and must not pull the table back to it.
    setAutoScroll(previous.isValid());
    QTableView::currentChanged(current, previous);
    if (current.isValid() && !m_isFollowing)
        picked(m_model->at(current.row()).index);
}

} // namespace shapescope::ui
