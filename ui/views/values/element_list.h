#pragma once

#include "ui/views/common/page.h"

class QTableWidget;

namespace shapescope::ui {

/// The first elements that leave the selected stage, a row each. Choosing a row moves the cursor to it.
class ElementList : public LazyPane {
public:
    explicit ElementList(Inspection& inspection);

protected:
    void refresh() override;

private:
    void startListing(const ElementDetail& current);
    void fill(const QStringList& names, const std::vector<QStringList>& rows);

    Inspection& m_inspection;
    QLabel* m_caption;
    QTableWidget* m_table;
    /// What the rows are of, or will be of once the job is done.
    std::uint64_t m_revision = 0;
    int m_stage = 0;
    Job m_job;
};

} // namespace shapescope::ui
