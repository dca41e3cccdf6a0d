#pragma once

#include "ui/document/inspection.h"

#include <QAbstractScrollArea>

namespace shapescope::ui {

/// Any number of examples, be they images or not, of which only those in sight are drawn. Cells are numbered in the
/// order shown.
class ImageGrid : public QAbstractScrollArea {
    Q_OBJECT

public:
    enum class Grouping { None, ByLabel, ByBatch };

    ImageGrid();

    /// `cells` are positions in the preview's thumbnails.
    void setImages(PreviewPtr preview, std::vector<int> cells, Grouping grouping);
    /// Fades the images.
    void setStale(bool stale);
    /// The side that an image should have, roughly.
    void setSide(int side);
    void setSelected(const ExampleIndex& cursor);
    /// Picks the cell that many after the selected one, as far as there is one.
    void pickRelative(int cells);

    int count() const { return static_cast<int>(m_cells.size()); }
    const Thumbnail& cellAt(int cell) const { return m_preview->thumbnails[m_cells[cell]]; }
    /// -1 if the selected image is not among the cells.
    int selectedCell() const;
    /// In the viewport, with the caption.
    QRect cellRect(int cell) const;
    QStringList groupTitles() const;

signals:
    void picked(shapescope::ExampleIndex cursor);
    void activated();
    void zoomed(int steps);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    /// The cells [begin, end), from `top` down.
    struct Group {
        int begin = 0;
        int end = 0;
        int top = 0;
    };

    void arrange();
    const Group& groupOf(int cell) const;
    QString titleOf(const Group& group) const;
    int titleHeight() const;
    int textHeight() const;
    /// The first cell that reaches below that height of the viewport; `count()` if there is none.
    int firstCellBelow(int y) const;
    /// -1 if there is none.
    int cellAt(const QPoint& point) const;
    bool hasCaptions() const;
    void paintCell(QPainter& painter, int cell) const;

    PreviewPtr m_preview;
    std::vector<int> m_cells;
    std::vector<Group> m_groups;
    Grouping m_grouping = Grouping::None;
    ExampleIndex m_selected;
    bool m_isStale = false;
    int m_wantedSide = 80;
    /// Of one example, without its caption.
    QSize m_size{80, 80};
    int m_columns = 1;
    /// From one cell to the next.
    QSize m_pitch;
};

} // namespace shapescope::ui
