#pragma once

#include "ui/flow/flow_layout.h"

#include <QTimer>
#include <QWidget>

namespace shapescope::ui {

/// The stages as cards that can be selected and dragged, and after them the parts of the models, which can be selected
/// and folded. Its context menu holds the actions that are added to it.
class FlowView : public QWidget {
    Q_OBJECT

public:
    explicit FlowView(Inspection& inspection);

    const std::vector<Card>& cards() const { return m_cards; }
    const CardLayout& placeOf(int card) const { return m_layout.cards.at(card - 1); }
    /// Below the last card. Empty where a model follows the stages.
    QRect appendButton() const;
    /// Null unless a part of a model is selected. The document's stage then stays the one whose data is shown.
    const Card* selectedPart() const;
    void selectCard(int number);
    /// Its card, or the folded one that holds it.
    void selectPart(const ModelPart& part);

signals:
    /// `after` is 0 for the top.
    void insertionWanted(int after);
    /// The person wants to change the selected stage or layer.
    void editingWanted();
    /// What `selectedPart` gives may have changed.
    void partChanged();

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
    int selectedCard() const;
    /// Does nothing to a card that cannot be folded.
    void setUnfolded(int card, bool isUnfolded);
    /// The card whose box or connection lies there; null if none.
    const Card* cardAt(const QPoint& point) const;
    /// The same, as the number of a stage; 0 if it is none.
    int stageAt(const QPoint& point) const;
    const CardLayout::Unknown* unknownAt(const QPoint& point) const;
    /// The number that the dragged stage would get.
    int dropTarget() const;
    QString tipAt(const QPoint& point) const;

    Inspection& m_inspection;
    Document& m_document;
    std::vector<Card> m_cards;
    FlowLayout m_layout;
    Folds m_folds;
    /// The key of the selected part; empty while a stage is selected.
    QString m_part;
    QTimer m_debounce;
    std::optional<Drag> m_drag;
    QPoint m_pointer{-1, -1};
    bool m_revealsSelection = false;
};

} // namespace shapescope::ui
