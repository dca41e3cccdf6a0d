#pragma once

#include "ui/views/common/page.h"
#include "ui/views/examples/example_filter.h"
#include "ui/views/inspector.h"

class QSlider;
class QStackedWidget;

namespace shapescope::ui {

class ChartsStrip;
class DrawsPane;
class Enlarged;
class ImageGrid;
class LabelFilter;
class Legend;
class RowTable;

/// The first tab: the examples that leave the selected stage, in the view that suits them.
class Gallery : public LazyPane {
public:
    Gallery(Inspection& inspection, Inspector& inspector);

protected:
    void refresh() override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    /// All the examples, the current one at full size, or many draws of its record.
    enum class Mode { All, Large, Draws };

    QWidget* makeControls();
    QWidget* makeFooter();
    void startOver();
    void showExamples(const PreviewPtr& preview);
    void showControls(const Preview& preview);
    void showStatus(const Preview& preview, bool isFiltered, bool canGroup);
    void showHint(QWidget* hint);
    SourcePlace labelPlace() const;
    void showLabelKinds();
    void showCurrent();
    void setMode(Mode mode);

    Inspection& m_inspection;
    Inspector& m_inspector;
    ExampleFilter m_filter;
    Mode m_mode = Mode::All;
    LabelFilter* m_labels;
    QComboBox* m_labelKind;
    QComboBox* m_grouping;
    QToolButton* m_compare;
    QToolButton* m_draws;
    QToolButton* m_showAs;
    QSlider* m_zoom;
    ChartsStrip* m_charts;
    Legend* m_legend;
    QLabel* m_status;
    QLabel* m_current;
    QPushButton* m_enlarge;
    /// It keeps the order of the examples while another pane shows them.
    ImageGrid* m_grid;
    RowTable* m_table;
    Enlarged* m_large;
    DrawsPane* m_drawsPane;
    QWidget* m_hint;
    QStackedWidget* m_stack;
    QWidget* m_controls = nullptr;
    QWidget* m_footer = nullptr;
    /// The source that `m_labelKind` changes.
    int m_source = 0;
};

} // namespace shapescope::ui
