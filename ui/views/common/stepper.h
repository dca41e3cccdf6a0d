#pragma once

#include "ui/views/common/page.h"

class QSpinBox;

namespace shapescope::ui {

/// Moves the cursor through the elements that leave the selected stage, and says which one it is on.
class Stepper : public LazyPane {
public:
    /// With `choosesExample` it also moves within a batch.
    Stepper(Inspection& inspection, bool choosesExample);

protected:
    void refresh() override;

private:
    Inspection& m_inspection;
    bool m_choosesExample;
    QSpinBox* m_element;
    QSpinBox* m_example;
    QToolButton* m_previous;
    QToolButton* m_next;
    QLabel* m_status;
};

/// Selects the stage where the run first failed, if it did, and steps on to the failure or to the last element.
void goToFailure(Inspection& inspection);

} // namespace shapescope::ui
