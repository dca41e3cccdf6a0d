#pragma once

#include "ui/views/common/page.h"

class QTextBrowser;

namespace shapescope::ui {

/// The Overview tab: every component after every stage, with what the stage changed.
class Overview : public LazyPane {
public:
    explicit Overview(Inspection& inspection);

protected:
    void refresh() override;

private:
    QStringList rowOf(const StageReport& stage) const;

    Inspection& m_inspection;
    QTextBrowser* m_table;
};

} // namespace shapescope::ui
