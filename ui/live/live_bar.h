#pragma once

#include "ui/document/inspection.h"

#include <QFrame>

class QLabel;
class QProgressBar;
class QPushButton;

namespace shapescope::ui {

class OutputView;

/// Across the window, for a script that only a live run can tell about: what such a run would do, the button that
/// starts it, and how it went.
class LiveBar : public QFrame {
public:
    explicit LiveBar(Inspection& inspection);

    /// Runs again if the person has allowed it, and else asks.
    void runOrAsk();
    void showOptions();

private:
    void refresh();
    void press();
    /// What a run would do, or why none can start.
    QString description() const;
    QString outcomeHtml() const;

    Inspection& m_inspection;
    LiveRuns& m_runs;
    QPushButton* m_button;
    QLabel* m_text;
    QProgressBar* m_progress;
    QPushButton* m_scan;
    QPushButton* m_options;
    QPushButton* m_toggle;
    OutputView* m_output;
    /// The person has not asked for the output that is shown.
    bool m_isOutputUnasked = false;
};

} // namespace shapescope::ui
