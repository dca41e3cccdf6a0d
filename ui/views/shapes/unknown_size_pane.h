#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

/// Explains the `?` that was clicked, or else the first one that leaves the selected stage: what made it, where else
/// it stands and which sizes a run saw. Where there is no `?` it is empty. It has no margins and does not scroll.
class UnknownSizePane : public LazyPane {
public:
    explicit UnknownSizePane(Inspection& inspection);

protected:
    void refresh() override;

private:
    Inspection& m_inspection;
    QVBoxLayout* m_layout;
};

} // namespace shapescope::ui
