#pragma once

#include "core/base/cells.h"
#include "ui/editor/live_editor.h"

namespace shapescope::ui {

/// A stage, or a part of a model, and some code that makes it.
struct CardCode {
    int stage = 0;
    ModelPart part;
    Span span;

    bool isOfSameCard(const CardCode& other) const {
        return part || other.part ? part == other.part : stage == other.stage;
    }
};

/// Where a stage, or else that part of a model, is made; nowhere if that is not known.
Span codeOfCard(const Report& report, int stage, const ModelPart& part);

/// A script or one of its modules. Shapes stand at the ends of its lines, a notebook's lines are counted by cell, and
/// it knows which card each piece of its code belongs to.
class ScriptEditor : public LiveEditor {
    Q_OBJECT

public:
    ScriptEditor(Inspection& inspection, SourcePlace place, const QString& name);

    /// Its code gets a band, if it is in this text.
    void setSelectedCard(const CardCode& card);
    /// Scrolls there. With `takesCaret` the caret goes there too, without selecting a card.
    void showSpan(const Span& span, bool takesCaret);
    void setShapesShown(bool areShown);

    int lineNamed(const QString& name) const override;
    QString lineRange() const override;
    bool isFixed(const QTextBlock& line) const override;

signals:
    /// The person has put the caret in the code of a card that is not selected.
    void cardReached(int stage, const shapescope::ModelPart& part);

protected:
    QString numberOf(const QTextBlock& line) const override;
    void paintEvent(QPaintEvent* event) override;

private:
    void readCells();
    void survey();
    void showShapes();
    void followCaret();

    /// For each line of a notebook; else empty.
    std::vector<CellLine> m_cells;
    std::vector<LineShape> m_shapes;
    bool m_showsShapes = true;
    std::vector<CardCode> m_cards;
    /// Of the revision that the shapes and the cards are of.
    std::uint64_t m_surveyed = 0;
    /// The caret has moved since the last edit was traced.
    bool m_isCaretAhead = false;
    CardCode m_selected;
    QTextCursor m_band;
    Job m_surveying;
};

} // namespace shapescope::ui
