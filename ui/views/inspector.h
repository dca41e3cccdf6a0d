#pragma once

#include "ui/document/inspection.h"
#include "ui/look/grouped_tabs.h"

namespace shapescope::ui {

/// The tabs that show the data leaving the selected stage. Further tabs come after these, by `addTab`.
class Inspector : public GroupedTabs {
    Q_OBJECT

public:
    enum class Tab { Examples, Values, Follow, Shapes, Overview, Timing, BadRecords };

    explicit Inspector(Inspection& inspection);

    void showTab(Tab tab);
    /// Moves on, or back, by that many elements, and shows the element.
    void step(int elements);
    /// Goes to the first element that fails, or to the last if none does.
    void stepToFailure();

private:
    void showElement();
    void chooseTab();

    Inspection& m_inspection;
    /// A file has been opened, and it is not known yet which tab suits it.
    bool m_isChoosing = false;
};

} // namespace shapescope::ui
