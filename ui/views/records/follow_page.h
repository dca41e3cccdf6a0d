#pragma once

#include "core/inspect/figure.h"
#include "ui/views/common/page.h"

namespace shapescope::ui {

/// The Follow tab: what each stage makes of the record under the cursor.
class FollowPage : public Page {
public:
    explicit FollowPage(Inspection& inspection);

protected:
    void build(QVBoxLayout& layout) override;

private:
    void startFollowing(const ElementDetail& current);
    QWidget* cardOf(const Visit& visit, const VisitFigure& shown) const;

    /// The revision and the record that the visits are of, or will be of once the job is done.
    std::uint64_t m_revision = 0;
    RecordPlace m_record;
    int m_viaStage = 0;
    std::vector<Visit> m_visits;
    /// One for each.
    std::vector<VisitFigure> m_figures;
    QString m_remark;
    QString m_failure;
    Job m_job;
};

} // namespace shapescope::ui
