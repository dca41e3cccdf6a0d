#pragma once

#include "ui/document/inspection.h"

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QPushButton;

namespace shapescope::ui {

/// Says what the figures in the window rest on, and shows the progress of a full run.
class StatusBar : public QStatusBar {
public:
    explicit StatusBar(Inspection& inspection);

private:
    void refresh();
    QString summary() const;

    Inspection& m_inspection;
    QLabel* m_text;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    QLabel* m_counts;
};

} // namespace shapescope::ui
