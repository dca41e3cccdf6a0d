#include "ui/flow/flow_view.h"

#include "ui/document/commands.h"
#include "ui/flow/flow_painter.h"
#include "ui/look/text.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollArea>
#include <QToolTip>

#include <algorithm>

namespace shapescope::ui {

FlowView::FlowView(Inspection& inspection) : m_inspection(inspection), m_document(inspection.document()) {
    setAccessibleName("Stages");
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    m_debounce.setSingleShot(true);
    m_debounce.setInterval(80);
    connect(&m_debounce, &QTimer::timeout, this, &FlowView::rebuild);
    connect(&m_document, &Document::subjectChanged, this, &FlowView::follow);
    connect(&inspection, &Inspection::reportChanged, this, &FlowView::follow);
    connect(&inspection, &Inspection::previewChanged, this, &FlowView::follow);
    connect(&m_document, &Document::selectionChanged, this, &FlowView::showSelection);
    connect(&m_document, &Document::markChanged, this, qOverload<>(&QWidget::update));
    connect(&Theme::instance(), &Theme::changed, this, &FlowView::arrange);
}

/// Results come in steps. Waiting a moment for the next keeps a mark from blinking at every key that is typed.
void FlowView::follow() {
    const bool hasMarks = std::ranges::any_of(m_cards, [](const Card& card) { return !card.marks.empty(); });
    if (m_inspection.depth() >= (hasMarks ? Inspection::Depth::Checked : Inspection::Depth::Shapes)) {
        const bool isAwaited = m_debounce.isActive();
        rebuild();
        // New shapes are what the person is looking for, so they do not wait for the other panes.
        if (isAwaited)
            repaint();
    } else if (!m_debounce.isActive()) {
        m_debounce.start();
    }
}

void FlowView::rebuild() {
    m_debounce.stop();
    // A selected card that was in view stays so when it, or one above it, grows.
    const int selected = m_document.selected();
    const bool wasPlaced = selected >= 1 && selected <= std::ssize(m_cards);
    const QRect before = wasPlaced ? placeOf(selected).box : QRect();
    const bool wasInView = visibleRegion().boundingRect().contains(before);
    m_cards = cardsOf(m_inspection);
    if (m_drag && m_drag->stage > std::ssize(m_cards))
        m_drag.reset();
    arrange();
    if (m_revealsSelection || (wasInView && selected <= std::ssize(m_cards) && placeOf(selected).box != before))
        showSelection();
}

void FlowView::arrange() {
    m_layout = FlowLayout::of(m_cards, width());
    setMinimumHeight(appendButton().bottom() + px(16));
    update();
}

void FlowView::showSelection() {
    update();
    const int selected = m_document.selected();
    m_revealsSelection = m_inspection.depth() < Inspection::Depth::Checked;
    if (selected < 1 || selected > std::ssize(m_cards))
        return;
    setAccessibleDescription(m_cards[selected - 1].spoken());
    if (!m_drag)
        reveal(placeOf(selected).box.united(placeOf(selected).below));
}

void FlowView::reveal(const QRect& area) {
    // Queued, since the scroll area learns of a new height only through its own events.
    if (auto* scroller = qobject_cast<QScrollArea*>(parent() ? parent()->parent() : nullptr))
        QTimer::singleShot(0, scroller,
                           [=] { scroller->ensureVisible(0, area.center().y(), 0, area.height() / 2 + 8); });
}

QRect FlowView::appendButton() const {
    return {px(14), m_layout.size.height() - px(10), width() - px(40), px(36)};
}

int FlowView::stageAt(const QPoint& point) const {
    for (const Card& card : m_cards)
        if (placeOf(card.number).box.united(placeOf(card.number).below).contains(point))
            return card.number;
    return 0;
}

const CardLayout::Unknown* FlowView::unknownAt(const QPoint& point) const {
    for (const CardLayout& card : m_layout.cards)
        for (const CardLayout::Unknown& unknown : card.unknowns)
            if (unknown.area.contains(point))
                return &unknown;
    return nullptr;
}

int FlowView::dropTarget() const {
    return 1 + static_cast<int>(std::ranges::count_if(m_cards, [&](const Card& card) {
               const int middle = placeOf(card.number).box.center().y();
               return card.number != m_drag->stage && middle + (card.number < m_drag->stage ? 8 : -8) < m_pointer.y();
           }));
}

QString FlowView::tipAt(const QPoint& point) const {
    if (const CardLayout::Unknown* unknown = unknownAt(point)) {
        const UnknownOriginPtr& origin = unknown->origin;
        const int maker = origin ? origin->stage : 0;
        return "<p>Not known before running." + (maker > 0 ? QString(" Made by stage %1.").arg(maker) : "") +
               (origin && !origin->reason.empty() ? " " + proseHtml(qs(origin->reason)) + "." : "") +
               "<p>Click to see where else it stands, and which sizes were seen.";
    }
    const int stage = stageAt(point);
    if (stage == 0)
        return {};
    const Card& card = m_cards[stage - 1];
    if (placeOf(stage).insertButton().contains(point))
        return "Insert a stage here";
    if (placeOf(stage).fixButton.contains(point))
        return "<p><b>" + proseHtml(qs(card.fix->title)) + "</b><p>" + proseHtml(qs(card.fix->effect));
    if (placeOf(stage).count.contains(point))
        return card.isStale ? "From before the last edit." : card.countSource;
    return placeOf(stage).box.contains(point) ? plainHtml(card.spoken()) : QString();
}

bool FlowView::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), tipAt(help->pos()), this);
        return true;
    }
    if (event->type() == QEvent::Leave) {
        m_pointer = {-1, -1};
        update();
    }
    return QWidget::event(event);
}

void FlowView::paintEvent(QPaintEvent* event) {
    const bool drags = m_drag && m_drag->isUnderWay;
    const int hovered = drags ? 0 : stageAt(m_pointer);
    const FlowPainter flow{m_cards,
                           m_layout,
                           colours(),
                           m_document.selected(),
                           hovered,
                           drags ? m_drag->stage : 0,
                           m_inspection.markedOrigin(),
                           hasFocus()};
    QPainter painter(this);
    painter.fillRect(event->rect(), colours().canvas);
    flow.paint(painter, event->rect());

    const bool overAppend = appendButton().contains(m_pointer);
    painter.setPen(QPen(overAppend ? colours().accent : colours().rail, 1, Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(QRectF(appendButton()).adjusted(0.5, 0.5, -0.5, -0.5), px(9), px(9));
    painter.setFont(textFont());
    painter.setPen(overAppend ? colours().accent : colours().muted);
    painter.drawText(appendButton(), Qt::AlignCenter, m_cards.empty() ? "+  Add a source of data" : "+  Add a stage");

    painter.setPen(Qt::NoPen);
    painter.setBrush(colours().primary);
    if (hovered > 0) {
        painter.drawEllipse(placeOf(hovered).insertButton());
        paintIcon(painter, "add", placeOf(hovered).insertButton().adjusted(2, 2, -2, -2), Qt::white);
    }
    if (drags) {
        painter.save();
        painter.translate(px(10), m_pointer.y() - m_drag->start.y());
        painter.setOpacity(0.85);
        flow.paintBox(painter, m_cards[m_drag->stage - 1]);
        painter.restore();
        if (const int target = dropTarget(); target != m_drag->stage) {
            const CardLayout& place = placeOf(target);
            const int y = target < m_drag->stage ? place.box.top() : place.below.bottom();
            painter.drawRoundedRect(QRect(px(8), y - 6, width() - px(28), 4), 2, 2);
        }
    }
}

void FlowView::resizeEvent(QResizeEvent*) {
    if (width() != m_layout.size.width())
        arrange();
}

void FlowView::mousePressEvent(QMouseEvent* event) {
    m_pointer = event->pos();
    const int stage = stageAt(m_pointer);
    if (event->button() != Qt::LeftButton) {
        if (stage > 0)
            m_document.select(stage);
    } else if (const CardLayout::Unknown* unknown = unknownAt(m_pointer)) {
        m_document.markAxis(unknown->place);
    } else if (appendButton().contains(m_pointer)) {
        insertionWanted(static_cast<int>(m_cards.size()));
    } else if (stage > 0 && placeOf(stage).insertButton().contains(m_pointer)) {
        insertionWanted(stage);
    } else if (stage > 0 && placeOf(stage).fixButton.contains(m_pointer)) {
        applyFix(m_inspection, *m_cards[stage - 1].fix);
    } else if (stage > 0) {
        m_drag = Drag{stage, m_pointer};
        m_document.select(stage);
    }
}

void FlowView::mouseMoveEvent(QMouseEvent* event) {
    m_pointer = event->pos();
    if (m_drag && (m_pointer - m_drag->start).manhattanLength() >= QApplication::startDragDistance())
        m_drag->isUnderWay = true;
    if (m_drag && m_drag->isUnderWay) {
        setCursor(Qt::ClosedHandCursor);
        reveal(QRect(m_pointer - QPoint(0, 20), QSize(1, 40)));
    } else {
        const int stage = stageAt(m_pointer);
        const bool onButton = stage > 0 && (placeOf(stage).insertButton().contains(m_pointer) ||
                                            placeOf(stage).fixButton.contains(m_pointer));
        const bool clicks = onButton || unknownAt(m_pointer) || appendButton().contains(m_pointer);
        setCursor(clicks ? Qt::PointingHandCursor : Qt::ArrowCursor);
    }
    update();
}

void FlowView::mouseReleaseEvent(QMouseEvent*) {
    if (m_drag && m_drag->isUnderWay)
        moveStage(m_document, m_drag->stage, dropTarget());
    m_drag.reset();
    unsetCursor();
    update();
}

void FlowView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (stageAt(event->pos()) > 0 && !unknownAt(event->pos()))
        editingWanted();
}

void FlowView::markNextUnknown() {
    const int stage = m_document.selected();
    if (stage < 1 || stage > std::ssize(m_cards) || placeOf(stage).unknowns.empty())
        return;
    const std::vector<CardLayout::Unknown>& unknowns = placeOf(stage).unknowns;
    const auto marked = std::ranges::find(unknowns, m_document.markedAxis(), &CardLayout::Unknown::place);
    m_document.markAxis(unknowns.end() - marked > 1 ? marked[1].place : unknowns.front().place);
}

void FlowView::keyPressEvent(QKeyEvent* event) {
    const int last = static_cast<int>(m_cards.size());
    const auto select = [&](int stage) { m_document.select(std::min(std::max(stage, 1), last)); };
    switch (event->key()) {
    case Qt::Key_Up: return select(m_document.selected() - 1);
    case Qt::Key_Down: return select(m_document.selected() + 1);
    case Qt::Key_Home: return select(1);
    case Qt::Key_End: return select(last);
    case Qt::Key_Return:
    case Qt::Key_Enter: return editingWanted();
    case Qt::Key_Question: return markNextUnknown();
    case Qt::Key_Escape: m_drag.reset(); return select(m_document.selected());
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace shapescope::ui
