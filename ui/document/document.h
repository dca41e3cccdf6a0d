#pragma once

#include "core/inspect/open_file.h"
#include "ui/base/job.h"

#include <QObject>
#include <QUndoStack>

#include <deque>

namespace shapescope::ui {

/// One axis of one component as it leaves a stage.
struct AxisPlace {
    int stage = 0;
    int component = 0;
    int axis = 0;

    bool operator==(const AxisPlace&) const = default;
};

/// What is being typed into a field of a script's stage. The script may not hold it yet.
struct Draft {
    /// Unlike the name of any other field.
    QString field;
    std::string text;
    /// Why the script cannot take it; empty if it has, or may.
    QString refusal;
};

/// What is open in a window, its history, and where the person is looking.
class Document : public QObject {
    Q_OBJECT

public:
    ~Document() override;

    /// As it stands after the last edit.
    const OpenFile& contents() const { return m_contents; }
    const Subject& subject() const { return m_contents.subject(); }
    /// Of these two, one is null.
    const Script* script() const { return m_contents.script(); }
    const Pipeline* pipeline() const { return std::get_if<Pipeline>(&subject()); }
    /// The latest revision that can tell of its stages at once. For a script it lags until `pipelineChanged`.
    const OpenFile& listed() const { return m_listed; }
    const std::vector<Stage>& stages() const { return m_listed.stageList().stages; }
    /// Null if there is no such stage.
    const Stage* stage(int number) const;
    /// A script is being traced for its stages, or patched.
    bool isBusy() const { return m_listing.isRunning() || !m_patches.empty(); }
    /// Of a script: the variable or function to inspect.
    void chooseOutput(std::string name);
    /// Of a script: the folder for relative paths, until another file is opened.
    void setBase(std::string folder);
    /// `add` gives each revision of a script what live runs have seen of it.
    void setLiveOptions(std::function<void(const Script&, PlanOptions&)> add) { m_addLiveOptions = std::move(add); }
    /// After a change to the files that it reads.
    void inspectAgain() { become(subject(), m_selected); }

    /// The file that was opened or last saved; empty if none.
    const QString& file() const { return m_file; }
    QUndoStack& history() { return m_history; }
    /// Answers to a script's questions do not count, since they are kept apart from it.
    bool isModified() const;

    /// Forgets the history.
    void open(Subject subject, const QString& file);
    /// That file now holds the document.
    void markSaved(const QString& file);
    /// One undo step, which selects the stage `selection` if that is not 0; or else `refused`. Steps in a row that
    /// have the same `gesture` merge, as the keys typed into one line of a field do. An edit to a script's stages is
    /// made on another thread, after those that came before it.
    void edit(const QString& title, const Edit& edit, int selection = 0, const QString& gesture = {});
    /// The same for a key that is typed into a field of a script's stage. A refusal goes into the draft.
    void type(const QString& title, const Edit& edit, Draft draft);
    /// Null unless that field was the last to be typed in, and nothing else has changed since.
    const Draft* draftIn(const QString& field) const;
    /// Calls `then` once each edit has been made or refused; at once if none is under way.
    void afterEdits(std::function<void()> then);
    /// One undo step. Empty code takes the answer back. The answers for a script are remembered by its file's name.
    void answer(const std::string& name, const std::string& code);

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
    void aboutToOpen();
    void opened();
    void subjectChanged();
    /// The subject, its stages or a draft.
    void pipelineChanged();
    void refused(const QString& title, const QString& reason);
    void selectionChanged();
    void cursorChanged();
    void markChanged();

private:
    class UndoStep;
    class AnswerStep;
    /// An edit to a script's stages that waits or is under way.
    struct Patch {
        QString title;
        Edit edit;
        int selection = 0;
        /// That of its draft; empty if it has none.
        QString field;
        /// The ops of the stages that its numbers refer to.
        std::vector<std::string> ops;
        std::optional<OpenFile> result;
    };
    /// Each key patches the script as it was before the first, so that half a word leaves no trace.
    struct Typing {
        QString field;
        Subject before;
    };

    /// With a token of their own.
    PlanOptions optionsFor(const Subject& subject) const;
    void become(Subject subject, int selection);
    void record(const QString& title, Subject subject, int selection, const QString& gesture);
    void recallAnswers();
    void rememberAnswers() const;

    // patching.cpp
    void request(Patch patch);
    void startPatch();
    void finishPatch(const QString& failure);

    OpenFile m_contents;
    OpenFile m_listed = m_contents;
    std::string m_output;
    Settings m_scriptAnswers;
    std::optional<std::string> m_base;
    std::function<void(const Script&, PlanOptions&)> m_addLiveOptions;
    QString m_file;
    QUndoStack m_history;
    int m_selected = 0;
    ExampleIndex m_cursor;
    std::optional<AxisPlace> m_markedAxis;
    std::deque<Patch> m_patches;
    std::vector<std::function<void()>> m_afterEdits;
    std::optional<Draft> m_draft;
    std::optional<Typing> m_typing;
    /// While the result of a patch, which is traced already, is being taken in.
    std::optional<OpenFile> m_patched;
    Job m_listing;
    Job m_patching{[this](const QString& failure) { finishPatch(failure); }};
};

} // namespace shapescope::ui
