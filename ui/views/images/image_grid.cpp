#include "ui/views/images/image_grid.h"

#include "ui/look/images.h"
#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/figures/figure_painter.h"
#include "ui/views/figures/figure_text.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr int gap = 10;
/// Leaves room for the ring around the selected image.
constexpr int margin = 4;
constexpr int pairGap = 3;
constexpr int smallestCaptioned = 48;

} // namespace

ImageGrid::ImageGrid() {
    setAccessibleName("Images");
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    verticalScrollBar()->setSingleStep(32);
    setMinimumHeight(1);
}

void ImageGrid::setImages(PreviewPtr preview, std::vector<int> cells, Grouping grouping) {
    m_preview = std::move(preview);
    m_cells = std::move(cells);
    m_grouping = grouping;
    if (grouping == Grouping::ByLabel)
        std::ranges::stable_sort(m_cells, {}, [&](int i) { return m_preview->thumbnails[i].label.value_or(-1); });
    const auto together = [&](const Thumbnail& a, const Thumbnail& b) {
        return grouping == Grouping::None ||
               (grouping == Grouping::ByLabel ? a.label == b.label : a.index.element == b.index.element);
    };
    m_groups.clear();
    for (int cell = 0; cell < count(); ++cell) {
        if (cell == 0 || !together(cellAt(cell - 1), cellAt(cell)))
            m_groups.push_back({cell});
        m_groups.back().end = cell + 1;
    }
    arrange();
}

void ImageGrid::setStale(bool stale) {
    m_isStale = stale;
    viewport()->update();
}

void ImageGrid::setSide(int side) {
    const int first = firstCellBelow(0);
    m_wantedSide = side;
    arrange();
    if (first > 0 && first < count())
        verticalScrollBar()->setValue(verticalScrollBar()->value() + cellRect(first).top() - margin);
}

void ImageGrid::setSelected(const ExampleIndex& cursor) {
    m_selected = cursor;
    if (const int cell = selectedCell(); cell >= 0) {
        const QRect area = cellRect(cell).adjusted(0, -margin, 0, margin);
        const int shift = area.top() < 0 ? area.top() : std::max(0, area.bottom() - viewport()->height());
        verticalScrollBar()->setValue(verticalScrollBar()->value() + shift);
    }
    viewport()->update();
}

void ImageGrid::pickRelative(int cells) {
    if (const int cell = selectedCell(); count() > 0)
        picked(cellAt(std::clamp(cell < 0 ? 0 : cell + cells, 0, count() - 1)).index);
}

int ImageGrid::selectedCell() const {
    const auto found = std::ranges::find(m_cells, m_selected, [&](int i) { return m_preview->thumbnails[i].index; });
    return found == m_cells.end() ? -1 : static_cast<int>(found - m_cells.begin());
}

int ImageGrid::titleHeight() const {
    return m_grouping == Grouping::None ? 0 : px(26);
}

bool ImageGrid::hasCaptions() const {
    return m_preview && (m_preview->layout->kind == ViewLayout::Kind::Images
                             ? m_wantedSide >= smallestCaptioned && !m_preview->labelCounts.empty()
                             : m_preview->layout->kind != ViewLayout::Kind::Table);
}

/// Of as many lines as the first texts need, up to what the zoom allows.
int ImageGrid::textHeight() const {
    std::size_t longest = 0;
    int share = m_size.width();
    for (int cell = 0; cell < std::min(count(), 24); ++cell) {
        const Figure& figure = *cellAt(cell).figure;
        share = m_size.width() / static_cast<int>(figure.panels.size());
        for (const figure::Panel& panel : figure.panels)
            if (const auto* passage = std::get_if<figure::Passage>(&panel))
                longest = std::max(longest, passage->text.size() + (passage->isTokens ? 16 : 0));
    }
    const QFontMetricsF metrics(textFont(12));
    const int needed = 1 + static_cast<int>(static_cast<double>(longest) * px(6.3) / std::max(share - 14, 1));
    return 12 + static_cast<int>(std::ceil(metrics.lineSpacing())) * std::min(needed, std::max(1, m_wantedSide / 22));
}

void ImageGrid::arrange() {
    using Kind = ViewLayout::Kind;
    const Kind kind = m_preview ? m_preview->layout->kind : Kind::Images;
    const Figure* first = count() > 0 ? cellAt(0).figure.get() : nullptr;
    const int across = m_preview && m_preview->hasBefore ? 2 : 1;
    const int spacing = across == 2 || (first && first->panels.size() > 1) ? 2 * gap
                        : m_wantedSide < smallestCaptioned                 ? gap / 2
                                                                           : gap;
    const int available = viewport()->width() - 2 * margin + spacing;
    const double aspect = first ? aspectOf(*first) : 1;
    // What is drawn over an image needs more room than the image alone.
    const bool isMarked =
        kind == Kind::Images && first && first->panels.size() == 1 && !m_preview->layout->isPlainImage();
    const double wanted = aspect * m_wantedSide * (isMarked ? 2.1 - 0.4 * across : kind == Kind::Images ? 1 : 1.15);
    const bool isRead = kind == Kind::Text || kind == Kind::Table;
    m_columns = isRead ? 1 : std::max(1, qRound(available / (across * wanted + spacing)));
    m_size.setWidth(std::max(8, (available / m_columns - spacing - (across - 1) * pairGap) / across));
    m_size.setHeight(isRead ? textHeight() : std::max(8, qRound(m_size.width() / aspect)));
    m_pitch = {available / m_columns, m_size.height() + (hasCaptions() ? px(24) : std::min(spacing, gap))};
    int top = margin;
    for (Group& group : m_groups) {
        group.top = top;
        top += titleHeight() + (group.end - group.begin + m_columns - 1) / m_columns * m_pitch.height();
    }
    verticalScrollBar()->setRange(0, std::max(0, top - viewport()->height()));
    verticalScrollBar()->setEnabled(top > viewport()->height());
    verticalScrollBar()->setPageStep(viewport()->height());
    viewport()->update();
}

const ImageGrid::Group& ImageGrid::groupOf(int cell) const {
    return *std::ranges::upper_bound(m_groups, cell, {}, &Group::end);
}

QRect ImageGrid::cellRect(int cell) const {
    const Group& group = groupOf(cell);
    const int place = cell - group.begin;
    return {margin + place % m_columns * m_pitch.width(),
            group.top + titleHeight() + place / m_columns * m_pitch.height() - verticalScrollBar()->value(),
            m_preview->hasBefore ? 2 * m_size.width() + pairGap : m_size.width(), m_pitch.height()};
}

int ImageGrid::firstCellBelow(int y) const {
    const int height = y + verticalScrollBar()->value();
    const auto next = std::ranges::upper_bound(m_groups, height, {}, &Group::top);
    if (next == m_groups.begin())
        return 0;
    const Group& group = *std::prev(next);
    return std::min(group.end,
                    group.begin + std::max(0, height - group.top - titleHeight()) / m_pitch.height() * m_columns);
}

int ImageGrid::cellAt(const QPoint& point) const {
    const int first = firstCellBelow(point.y());
    for (int cell = first; cell < std::min(count(), first + m_columns); ++cell)
        if (cellRect(cell).contains(point))
            return cell;
    return -1;
}

QString ImageGrid::titleOf(const Group& group) const {
    const Thumbnail& first = cellAt(group.begin);
    const QString name = m_grouping == Grouping::ByBatch ? "Batch " + number(first.index.element + 1)
                         : first.label                   ? labelText(*first.label, *m_preview)
                                                         : "No label";
    return name + "  ·  " + amount(group.end - group.begin, nounOf(m_preview->layout->kind));
}

QStringList ImageGrid::groupTitles() const {
    QStringList titles;
    for (const Group& group : m_groups)
        if (m_grouping != Grouping::None)
            titles << titleOf(group);
    return titles;
}

void ImageGrid::paintCell(QPainter& painter, int cell) const {
    const Thumbnail& shown = cellAt(cell);
    const QRect area = cellRect(cell);
    const ViewLayout& layout = *m_preview->layout;
    if (shown.figureBefore)
        paintFigure(painter, *shown.figureBefore, *layout.before, QRect(area.topLeft(), m_size));
    const QRect own({area.right() + 1 - m_size.width(), area.top()}, m_size);
    const QRectF filled =
        shown.figure ? paintFigure(painter, *shown.figure, layout, own) : paintImage(painter, viewOf(shown.after), own);
    const bool isSelected = shown.index == m_selected;
    if (isSelected) {
        painter.setPen(QPen(colours().accent, 2));
        painter.drawRoundedRect(filled.adjusted(-2, -2, 2, 2), 7, 7);
    }
    const bool isFlawed = shown.figure && !shown.figure->flaws.empty();
    const bool isImage = layout.kind == ViewLayout::Kind::Images;
    if (isFlawed && isImage && m_size.height() >= smallestCaptioned) {
        const QRectF badge(filled.right() - px(19), filled.bottom() - px(19), px(17), px(17));
        painter.setPen(Qt::NoPen);
        painter.setBrush(colours().warningSoft);
        painter.drawRoundedRect(badge, 4, 4);
        paintIcon(painter, "warning", badge.adjusted(2, 2, -2, -2), colours().warning);
        painter.setBrush(Qt::NoBrush);
    }
    if (!hasCaptions())
        return;
    QStringList caption = shown.figure && !isImage ? factsOf(*shown.figure, layout) : QStringList();
    if (shown.label)
        caption.prepend(labelText(*shown.label, *m_preview));
    QRect line = area.adjusted(isImage ? 0 : 2, m_size.height() + 3, 0, 0);
    if (isFlawed && !isImage) {
        paintIcon(painter, "warning", QRectF(line.left(), line.top() + 1, px(12), px(12)), colours().warning);
        line.adjust(px(16), 0, 0, 0);
    }
    painter.setFont(textFont(11));
    painter.setPen(isSelected ? colours().accent : colours().muted);
    painter.drawText(line, Qt::AlignTop | (isImage ? Qt::AlignHCenter : Qt::AlignLeft),
                     elided(caption.join(" · "), painter.font(), line.width()));
}

void ImageGrid::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setOpacity(m_isStale ? 0.55 : 1);
    const int bottom = viewport()->height() + titleHeight();
    for (int cell = firstCellBelow(0); cell < count() && cellRect(cell).top() < bottom; ++cell) {
        if (const Group& group = groupOf(cell); group.begin == cell && m_grouping != Grouping::None) {
            painter.setFont(textFont(12, QFont::DemiBold));
            painter.setPen(colours().text);
            painter.drawText(QRect(margin, cellRect(cell).top() - titleHeight(), width(), titleHeight()),
                             Qt::AlignVCenter, titleOf(group));
        }
        paintCell(painter, cell);
    }
}

void ImageGrid::resizeEvent(QResizeEvent*) {
    arrange();
}

void ImageGrid::mousePressEvent(QMouseEvent* event) {
    if (const int cell = cellAt(event->pos()); cell >= 0)
        picked(cellAt(cell).index);
}

void ImageGrid::mouseDoubleClickEvent(QMouseEvent* event) {
    mousePressEvent(event);
    if (cellAt(event->pos()) >= 0)
        activated();
}

void ImageGrid::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Left: return pickRelative(-1);
    case Qt::Key_Right: return pickRelative(1);
    case Qt::Key_Up: return pickRelative(-m_columns);
    case Qt::Key_Down: return pickRelative(m_columns);
    case Qt::Key_Home: return pickRelative(-count());
    case Qt::Key_End: return pickRelative(count());
    case Qt::Key_Plus: return zoomed(1);
    case Qt::Key_Minus: return zoomed(-1);
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Space: return activated();
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}

void ImageGrid::wheelEvent(QWheelEvent* event) {
    if (event->modifiers() & Qt::ControlModifier)
        zoomed(event->angleDelta().y() > 0 ? 1 : -1);
    else
        QAbstractScrollArea::wheelEvent(event);
}

} // namespace shapescope::ui
