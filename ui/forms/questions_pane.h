#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

/// Asks for what the stages need and Shapescope cannot evaluate. It shows itself only while there is something to ask
/// or an answer to change.
class QuestionsPane : public QWidget {
public:
    explicit QuestionsPane(Inspection& inspection);

private:
    void refresh();
    QWidget* formFor(const Question& question);
    QWidget* formFor(const Settings& answers);
    void answerWithFile(const Question& question, const QString& path);

    Inspection& m_inspection;
    QVBoxLayout* m_layout;
    std::vector<Question> m_questions;
    Settings m_answers;
    Job m_answering;
};

} // namespace shapescope::ui
