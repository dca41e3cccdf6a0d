#pragma once

#include "core/inspect/open_file.h"
#include "ui/base/job.h"

#include <QObject>
#include <QUndoStack>

namespace shapescope::ui {

/// One axis of one component as it leaves a stage.
struct AxisPlace {
    int stage = 0;
    int component = 0;
    int axis = 0;

    bool operator==(const AxisPlace&) const = default;
};

/// What is open in a window, its history, and where the person is looking.
class Document : public QObject {
    Q_OBJECT

public:
    Document();
    ~Document() override;

    /// As it stands after the last edit.
    const OpenFile& contents() const { return m_contents; }
    const Subject& subject() const { return m_contents.subject(); }
    const Script* script() const { return m_contents.script(); }
    /// The stages in the form that can be edited. For a script it is null until `pipelineChanged`, or for good if
    /// `whyNoPipeline` says so.
    const Pipeline* pipeline() const;
    /// The same, but it throws Error with the reason.
    const Pipeline& requirePipeline() const;
    const QString& whyNoPipeline() const { return m_whyNoPipeline; }
    bool isConverting() const { return m_converting.isRunning(); }
    /// Null unless that stage can be edited.
    const Stage* stage(int number) const;
    /// Of a script: the variable or function to inspect.
    void chooseOutput(std::string name);
    /// After a change to the files that it reads.
    void inspectAgain() { become(subject(), m_selected); }

    /// The file that was opened or last saved; empty if none.
    const QString& file() const { return m_file; }
    QUndoStack& history() { return m_history; }
    bool isModified() const { return !m_history.isClean(); }

    /// Forgets the history.
    void open(Subject subject, const QString& file);
    /// Throws Error, and leaves the file as it was.
    void save(const QString& file);
    /// One undo step, which selects the stage `selection` if that is not 0. Steps in a row that have the same
    /// `gesture` merge, as the keys typed into one line of a field do. Stages can be edited only while there
    /// is a `pipeline`.
    void edit(const QString& title, const Edit& edit, int selection = 0, const QString& gesture = {});
    /// For a script that must stay one: the answers to its questions, which are saved with its stages.
    const Settings& scriptAnswers() const { return m_scriptAnswers; }
    /// One undo step. Empty code takes the answer back.
    void answerInScript(const QString& title, const std::string& name, const std::string& code);

    /// A stage's number; 0 if there is none.
    int selected() const { return m_selected; }
    void select(int number);
    const ExampleIndex& cursor() const { return m_cursor; }
    void moveCursor(ExampleIndex cursor);
    /// The `?` that was clicked.
    const std::optional<AxisPlace>& markedAxis() const { return m_markedAxis; }
    /// Selects its stage too.
    void markAxis(AxisPlace place);

signals:
    void opened();
    void subjectChanged();
    void pipelineChanged();
    void selectionChanged();
    void cursorChanged();
    void markChanged();

private:
    class UndoStep;
    class AnswerStep;
    void become(Subject subject, int selection);

    OpenFile m_contents;
    /// Asking the contents for their pipeline would not hold up this thread.
    bool m_hasPipeline = true;
    QString m_whyNoPipeline;
    std::string m_output;
    Settings m_scriptAnswers;
    QString m_file;
    QUndoStack m_history;
    int m_selected = 0;
    ExampleIndex m_cursor;
    std::optional<AxisPlace> m_markedAxis;
    Job m_converting;
};

} // namespace shapescope::ui
