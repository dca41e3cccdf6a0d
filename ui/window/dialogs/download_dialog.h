#pragma once

#include "core/inspect/download.h"
#include "ui/base/job.h"
#include "ui/look/dialogs.h"
#include "ui/look/widgets.h"

#include <QDialog>

namespace shapescope::ui {

/// Fetches one of the known datasets, or finds it on disk. Closing it stops a download, which can be resumed.
class DownloadDialog : public QDialog {
public:
    /// `then` gets the path to open.
    DownloadDialog(QWidget* parent, FileChosen then);

    void reject() override;

private:
    void start(const PublicDataset& dataset);
    void finish(const QString& path);

    FileChosen m_then;
    QWidget* m_list = new QWidget;
    QProgressBar* m_progress;
    QLabel* m_status = richLabel({});
    Job m_downloading;
};

} // namespace shapescope::ui
