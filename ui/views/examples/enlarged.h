#pragma once

#include "core/inspect/figure.h"
#include "ui/views/common/page.h"

class QStackedWidget;

namespace shapescope::ui {

class LaneChart;
class PixelView;

/// The example under the cursor at full size. Its figure is made on another thread.
class Enlarged : public LazyPane {
public:
    explicit Enlarged(Inspection& inspection);

protected:
    void refresh() override;

private:
    void showFigure(const Figure& figure, const ViewLayout& layout);

    Inspection& m_inspection;
    PixelView* m_pixels;
    LaneChart* m_lanes;
    QLabel* m_text;
    Job m_job;
};

} // namespace shapescope::ui
