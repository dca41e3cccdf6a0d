#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

#include <QDialog>

class QCheckBox;
class QSpinBox;

namespace shapescope::ui {

/// Runs the pipeline into a file. Closing it cancels the run, and leaves an earlier file as it was.
class ExportDialog : public QDialog {
public:
    /// The pipeline can run.
    ExportDialog(QWidget* parent, const Inspection& inspection);

    void reject() override;

private:
    void start(const QString& path);
    void finish(const QString& html);

    Report m_checked;
    std::function<OpenFile(const Cancel&)> m_withAllData;
    QComboBox* m_format;
    QCheckBox* m_limits;
    QSpinBox* m_limit;
    QProgressBar* m_progress;
    QLabel* m_status = richLabel({});
    QPushButton* m_start;
    Job m_exporting;
};

} // namespace shapescope::ui
