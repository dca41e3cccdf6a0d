#pragma once

#include "ui/document/document.h"

namespace shapescope::ui {

/// Makes a lesson that the open pipeline solves.
class LessonMaker : public QObject {
    Q_OBJECT

public:
    LessonMaker(QWidget& window, Document& document);

    /// Asks for the lesson's texts, or says why the pipeline does not work. A pipeline gets the lesson as an edit.
    void start();

signals:
    /// A script stays as it is. This is its pipeline, with the lesson and without a file.
    void madeOfScript(const shapescope::Pipeline& pipeline);

private:
    QWidget& m_window;
    Document& m_document;
    Job m_solving;
};

} // namespace shapescope::ui
