#pragma once

#include "ui/document/live_runs.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace shapescope::ui {

/// Chooses the Python, the script's arguments, its folder and the limits of a live run, says what that run will do, and
/// starts it.
class LiveDialog : public QDialog {
public:
    LiveDialog(QWidget* parent, LiveRuns& runs);

private:
    LiveSettings chosen() const;
    void describe();

    Script m_script;
    QComboBox* m_python;
    QLineEdit* m_arguments;
    QLineEdit* m_folder;
    QCheckBox* m_network;
    QCheckBox* m_writes;
    QCheckBox* m_unconfined;
    QSpinBox* m_time;
    QSpinBox* m_memory;
    QLabel* m_description;
    QPushButton* m_run;
};

/// "Run live with .venv/bin/python", as a button's text.
QString runLiveTitle(const QString& verb, const std::string& python);

} // namespace shapescope::ui
