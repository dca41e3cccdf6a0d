#pragma once

#include "core/base/subject.h"

#include <QDialog>

namespace shapescope::ui {

/// The explanation of every diagnostic, found by its code, by words or by a pasted message of TensorFlow's.
/// It deletes itself when it is closed.
class HelpDialog : public QDialog {
    Q_OBJECT

public:
    explicit HelpDialog(QWidget* parent, const QString& query = {});

signals:
    /// The person wants to open one of the examples. It has no file.
    void chosen(const shapescope::Script& script);
};

} // namespace shapescope::ui
