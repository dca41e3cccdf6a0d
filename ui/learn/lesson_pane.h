#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

/// A banner with the text, goal and hint of the open lesson. It shows itself only while the pipeline is one.
class LessonPane : public QFrame {
    Q_OBJECT

public:
    explicit LessonPane(Inspection& inspection);

signals:
    /// The person wants the next lesson. It has no file.
    void chosen(const shapescope::Pipeline& pipeline);

private:
    void refresh();

    Inspection& m_inspection;
    QVBoxLayout* m_layout;
    bool m_showsHint = false;
    bool m_showsText = true;
};

} // namespace shapescope::ui
