#include "ui/document/commands.h"
#include "ui/editor/diff_text.h"
#include "ui/flow/flow_view.h"
#include "ui/look/text.h"

#include <QApplication>
#include <QKeyEvent>

#include <algorithm>

// What the pointer and the keys do in a FlowView.

namespace shapescope::ui {

const Card* FlowView::cardAt(const QPoint& point) const {
    for (const Card& card : m_cards)
        if (placeOf(card.number).box.united(placeOf(card.number).below).contains(point))
            return &card;
    return nullptr;
}

int FlowView::stageAt(const QPoint& point) const {
    const Card* card = cardAt(point);
    return card && card->isStage() ? card->number : 0;
}

const CardLayout::Unknown* FlowView::unknownAt(const QPoint& point) const {
    if (const int stage = stageAt(point))
        for (const CardLayout::Unknown& unknown : placeOf(stage).unknowns)
            if (unknown.area.contains(point))
                return &unknown;
    return nullptr;
}

int FlowView::dropTarget() const {
    return 1 + static_cast<int>(std::ranges::count_if(m_cards, [&](const Card& card) {
               const int middle = placeOf(card.number).box.center().y();
               return card.isStage() && card.number != m_drag->stage &&
                      middle + (card.number < m_drag->stage ? 8 : -8) < m_pointer.y();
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
    const Card* card = cardAt(point);
    if (!card)
        return {};
    const CardLayout& place = placeOf(card->number);
    if (card->isStage() && place.insertButton().contains(point))
        return "Insert a stage here";
    if (place.foldButton.contains(point))
        return card->fold == Card::Fold::Folded ? "Unfold (Right)" : "Fold (Left)";
    if (place.fixButton.contains(point))
        return "<p><b>" + proseHtml(qs(card->fix->title)) + "</b><p>" + proseHtml(qs(card->fix->effect)) +
               fixDiffHtml(m_inspection.inspected().subject(), card->fix->result);
    if (card->isStage() && place.count.contains(point))
        return card->isStale ? "From before the last edit." : card->countSource;
    return place.box.contains(point) ? plainHtml(card->spoken()) : QString();
}

void FlowView::mousePressEvent(QMouseEvent* event) {
    m_pointer = event->pos();
    const Card* card = cardAt(m_pointer);
    const bool isLeft = event->button() == Qt::LeftButton;
    if (!card) {
        if (isLeft && appendButton().contains(m_pointer))
            insertionWanted(static_cast<int>(m_cards.size()));
        return;
    }
    const CardLayout& place = placeOf(card->number);
    if (!isLeft) {
        selectCard(card->number);
    } else if (const CardLayout::Unknown* unknown = unknownAt(m_pointer)) {
        const AxisPlace axis = unknown->place;
        selectCard(axis.stage);
        m_document.markAxis(axis);
    } else if (card->isStage() && m_inspection.takesStages() && place.insertButton().contains(m_pointer)) {
        insertionWanted(card->number);
    } else if (place.fixButton.contains(m_pointer)) {
        applyFix(m_inspection, Fix(*card->fix));
    } else if (place.foldButton.contains(m_pointer)) {
        setUnfolded(card->number, card->fold == Card::Fold::Folded);
    } else {
        if (card->isStage() && m_inspection.takesStages())
            m_drag = Drag{card->number, m_pointer};
        selectCard(card->number);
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
        const Card* card = cardAt(m_pointer);
        const CardLayout* place = card ? &placeOf(card->number) : nullptr;
        const bool onButton = card && ((card->isStage() && place->insertButton().contains(m_pointer)) ||
                                       place->fixButton.contains(m_pointer) || place->foldButton.contains(m_pointer));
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
    const Card* card = cardAt(event->pos());
    if (card && card->fold != Card::Fold::None)
        setUnfolded(card->number, card->fold == Card::Fold::Folded);
    else if (card && !unknownAt(event->pos()))
        editingWanted();
}

void FlowView::markNextUnknown() {
    const int stage = selectedCard();
    if (stage == 0 || selectedPart() || placeOf(stage).unknowns.empty())
        return;
    const std::vector<CardLayout::Unknown>& unknowns = placeOf(stage).unknowns;
    const auto marked = std::ranges::find(unknowns, m_document.markedAxis(), &CardLayout::Unknown::place);
    m_document.markAxis(unknowns.end() - marked > 1 ? marked[1].place : unknowns.front().place);
}

void FlowView::keyPressEvent(QKeyEvent* event) {
    const int last = static_cast<int>(m_cards.size());
    const int selected = selectedCard();
    const auto select = [&](int card) { selectCard(std::min(std::max(card, 1), last)); };
    const Card* part = selectedPart();
    const Card::Fold fold = part ? part->fold : Card::Fold::None;
    switch (event->key()) {
    case Qt::Key_Up: return select(selected - 1);
    case Qt::Key_Down: return select(selected + 1);
    case Qt::Key_Home: return select(1);
    case Qt::Key_End: return select(last);
    case Qt::Key_Left:
        return fold == Card::Fold::Unfolded ? setUnfolded(selected, false) : selectCard(part ? part->parent : 0);
    case Qt::Key_Right: return part ? setUnfolded(selected, true) : void();
    case Qt::Key_Return:
    case Qt::Key_Enter:
        return fold == Card::Fold::None ? editingWanted() : setUnfolded(selected, fold == Card::Fold::Folded);
    case Qt::Key_Question: return markNextUnknown();
    case Qt::Key_Escape: m_drag.reset(); return select(selected);
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace shapescope::ui
