#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

/// A box with the text, goal and hint of the open lesson. It shows itself only while the pipeline is one.
class LessonPane : public QFrame {
    Q_OBJECT

public:
    explicit LessonPane(Inspection& inspection);

signals:
    /// The person wants the next lesson. It has no file.
    void chosen(const shapescope::Pipeline& pipeline);

private:
    void refresh();
    void toggleHint();
    void goOn();

    Inspection& m_inspection;
    QLabel* m_title;
    QLabel* m_text;
    QLabel* m_goal;
    QLabel* m_hint;
    QLabel* m_status;
    QPushButton* m_hintButton;
    QPushButton* m_next;
    QToolButton* m_fold;
    bool m_showsText = true;
};

} // namespace shapescope::ui
