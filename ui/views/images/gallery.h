#pragma once

#include "ui/views/common/page.h"
#include "ui/views/inspector.h"

class QSlider;
class QStackedWidget;

namespace shapescope::ui {

class LabelFilter;
class ImageGrid;
class PixelView;

/// The Images tab: the images that leave the selected stage, as a grid or one at a time.
class Gallery : public LazyPane {
public:
    Gallery(Inspection& inspection, Inspector& inspector);

protected:
    void refresh() override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QWidget* makeControls();
    QWidget* makeFooter();
    void showImages(const PreviewPtr& preview);
    void showHint(QWidget* hint);
    void showLabelChart(const Preview& preview, bool wanted);
    SourcePlace labelPlace() const;
    void showLabelKinds();
    void showCurrent();
    void enlarge(bool large);

    Inspection& m_inspection;
    Inspector& m_inspector;
    LabelFilter* m_filter;
    QComboBox* m_labelKind;
    QComboBox* m_grouping;
    QToolButton* m_compare;
    QSlider* m_zoom;
    QLabel* m_chartCaption;
    QLabel* m_status;
    QLabel* m_current;
    QPushButton* m_enlarge;
    ImageGrid* m_grid;
    PixelView* m_pixels;
    QWidget* m_hint;
    QStackedWidget* m_stack;
    QWidget* m_controls = nullptr;
    QWidget* m_footer = nullptr;
    /// The source that `m_labelKind` changes.
    int m_source = 0;
};

} // namespace shapescope::ui
