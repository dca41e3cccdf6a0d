#include "ui/flow/flow_view.h"

#include "ui/flow/flow_painter.h"
#include "ui/flow/models/model_cards.h"

#include <QHelpEvent>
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
    connect(&m_document, &Document::selectionChanged, this, [this] {
        m_part.clear();
        partChanged();
        showSelection();
    });
    connect(&m_document, &Document::opened, this, [this] {
        m_folds.clear();
        m_part.clear();
        partChanged();
    });
    connect(&m_document, &Document::markChanged, this, qOverload<>(&QWidget::update));
    connect(&Theme::instance(), &Theme::changed, this, &FlowView::arrange);
}

/// Results come in steps. Waiting a moment for the next keeps a mark from blinking at every key that is typed.
void FlowView::follow() {
    const bool hasMarks = std::ranges::any_of(m_cards, [](const Card& card) { return !card.marks.empty(); });
    if (m_inspection.isOutdated() ||
        m_inspection.depth() >= (hasMarks ? Inspection::Depth::Checked : Inspection::Depth::Shapes)) {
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
    const int selected = selectedCard();
    const QRect before = selected != 0 ? placeOf(selected).box : QRect();
    const bool wasInView = visibleRegion().boundingRect().contains(before);
    m_cards = cardsOf(m_inspection, m_folds);
    // What a fault has unfolded stays so when it is mended.
    for (const Card& card : m_cards)
        if (card.fold == Card::Fold::Unfolded && !card.isStale)
            m_folds.emplace(card.key, true);
    if (!selectedPart())
        m_part = m_cards.empty() || m_cards.front().isStale ? QString() : m_cards.front().key;
    if (m_drag && (m_drag->stage > std::ssize(m_cards) || !m_cards[m_drag->stage - 1].isStage()))
        m_drag.reset();
    arrange();
    partChanged();
    if (m_revealsSelection || (wasInView && selectedCard() != 0 && placeOf(selectedCard()).box != before))
        showSelection();
}

void FlowView::arrange() {
    m_layout = FlowLayout::of(m_cards, width());
    setMinimumHeight(std::max(appendButton().bottom(), m_layout.size.height() - px(10)) + px(16));
    update();
}

const Card* FlowView::selectedPart() const {
    const auto found = std::ranges::find(m_cards, m_part, &Card::key);
    return m_part.isEmpty() || found == m_cards.end() ? nullptr : &*found;
}

int FlowView::selectedCard() const {
    const int stage = m_document.selected();
    const bool isPlaced = stage >= 1 && stage <= std::ssize(m_cards) && m_cards[stage - 1].isStage();
    return selectedPart() ? selectedPart()->number : isPlaced ? stage : 0;
}

void FlowView::selectCard(int number) {
    if (number < 1 || number > std::ssize(m_cards))
        return;
    const QString key = m_cards[number - 1].key;
    m_document.select(key.isEmpty() ? number : m_document.selected());
    if (std::exchange(m_part, key) != key)
        partChanged();
    showSelection();
}

void FlowView::selectPart(const ModelPart& part) {
    selectCard(cardOf(m_cards, part));
}

void FlowView::setUnfolded(int card, bool isUnfolded) {
    if (m_cards[card - 1].fold == Card::Fold::None)
        return;
    m_folds[m_cards[card - 1].key] = isUnfolded;
    selectCard(card);
    rebuild();
    showSelection();
}

void FlowView::showSelection() {
    update();
    const int selected = selectedCard();
    m_revealsSelection = m_inspection.depth() < Inspection::Depth::Checked;
    if (selected == 0)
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
    if (!m_inspection.takesStages() || (!m_cards.empty() && !m_cards.back().isStage()))
        return {};
    return {px(14), m_layout.size.height() - px(10), width() - px(40), px(36)};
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
    const Card* pointed = drags ? nullptr : cardAt(m_pointer);
    const int hovered = pointed ? pointed->number : 0;
    const FlowPainter flow{
        m_cards,   m_layout, colours(), selectedCard(), hovered, drags ? m_drag->stage : 0, m_inspection.markedOrigin(),
        hasFocus()};
    QPainter painter(this);
    painter.fillRect(event->rect(), colours().canvas);
    flow.paint(painter, event->rect());

    if (const QRect append = appendButton(); !append.isEmpty()) {
        const bool overAppend = append.contains(m_pointer);
        painter.setPen(QPen(overAppend ? colours().accent : colours().rail, 1, Qt::DashLine));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(QRectF(append).adjusted(0.5, 0.5, -0.5, -0.5), px(9), px(9));
        painter.setFont(textFont());
        painter.setPen(overAppend ? colours().accent : colours().muted);
        painter.drawText(append, Qt::AlignCenter, m_cards.empty() ? "+  Add a source of data" : "+  Add a stage");
    }

    if (m_cards.empty() && !m_inspection.takesStages()) {
        painter.setPen(colours().muted);
        painter.drawText(QRect(px(14), px(14), width() - px(28), px(80)), Qt::TextWordWrap | Qt::AlignHCenter,
                         "The datasets, transforms and modules that a live run meets appear here.");
    }

    painter.setPen(Qt::NoPen);
    painter.setBrush(colours().primary);
    if (pointed && pointed->isStage() && m_inspection.takesStages()) {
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

} // namespace shapescope::ui
