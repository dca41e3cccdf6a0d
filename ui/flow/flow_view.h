#pragma once

#include "ui/flow/flow_layout.h"

#include <QTimer>
#include <QWidget>

namespace shapescope::ui {

/// The stages as cards that can be selected and dragged. Its context menu holds the actions that are added to it.
class FlowView : public QWidget {
    Q_OBJECT

public:
    explicit FlowView(Inspection& inspection);

    const std::vector<Card>& cards() const { return m_cards; }
    const CardLayout& placeOf(int stage) const { return m_layout.cards.at(stage - 1); }
    /// Below the last card.
    QRect appendButton() const;

signals:
    /// `after` is 0 for the top.
    void insertionWanted(int after);
    /// The person wants to change the selected stage.
    void editingWanted();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Drag {
        int stage = 0;
        QPoint start;
        bool isUnderWay = false;
    };

    void follow();
    void rebuild();
    void arrange();
    void showSelection();
    void reveal(const QRect& area);
    void markNextUnknown();
    /// The stage whose card or connection lies there; 0 if none.
    int stageAt(const QPoint& point) const;
    const CardLayout::Unknown* unknownAt(const QPoint& point) const;
    /// The number that the dragged stage would get.
    int dropTarget() const;
    QString tipAt(const QPoint& point) const;

    Inspection& m_inspection;
    Document& m_document;
    std::vector<Card> m_cards;
    FlowLayout m_layout;
    QTimer m_debounce;
    std::optional<Drag> m_drag;
    QPoint m_pointer{-1, -1};
    bool m_revealsSelection = false;
};

} // namespace shapescope::ui
