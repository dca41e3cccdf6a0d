#pragma once

#include "core/base/pipeline.h"

#include <QDialog>

namespace shapescope::ui {

/// Lists the lessons and examples. It deletes itself when it is closed.
class LessonsDialog : public QDialog {
    Q_OBJECT

public:
    explicit LessonsDialog(QWidget* parent);

signals:
    /// It has no file.
    void chosen(const shapescope::Pipeline& pipeline);
};

} // namespace shapescope::ui
