#pragma once

#include "core/inspect/audit.h"
#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

#include <set>

namespace shapescope::ui {

/// The Audit tab. It reads all data only when it is asked to, and keeps the result until the next time.
class AuditPage : public LazyPane {
public:
    /// `showRecord` turns to the tab that follows the example under the cursor.
    AuditPage(Inspection& inspection, std::function<void()> showRecord);

    /// Null until an audit has ended.
    const Audit* audit() const { return m_audit.get(); }
    bool isBusy() const { return m_job.isRunning(); }

protected:
    void refresh() override;

private:
    using Change = std::function<OpenFile(const OpenFile&, const Audit&)>;

    void start(int stage);
    void stop();
    /// Works the edit out on another thread, makes it one undo step, and audits the result.
    void apply(const QString& title, Change change);
    void save();
    void openRecord(std::size_t record);
    void updateControls();
    /// A heading that opens and closes what `build` makes.
    void addSection(const QString& key, const QString& title, const QIcon& mark, std::function<QWidget*()> build);
    QWidget* findingPart(const AuditFinding& finding);

    const Inspection& m_inspection;
    Document& m_document;
    std::function<void()> m_showRecord;
    std::shared_ptr<const Audit> m_audit;
    /// The revision that was audited, and the stage that was asked for.
    OpenFile m_audited;
    int m_stage = 0;
    bool m_isStale = false;
    /// The next change of the document is an edit that was made here.
    bool m_auditsAgain = false;
    QString m_failure;
    std::set<QString> m_openSections;

    QPushButton* m_run;
    QComboBox* m_where;
    QPushButton* m_normalise;
    QToolButton* m_save;
    QProgressBar* m_progress;
    QLabel* m_activity;
    QVBoxLayout* m_layout;
    Job m_job;
};

} // namespace shapescope::ui
