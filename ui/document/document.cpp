#include "ui/document/document.h"

#include "core/base/files.h"
#include "core/inspect/save.h"
#include "ui/base/core_text.h"
#include "ui/base/preferences.h"

#include <QCryptographicHash>
#include <QFileInfo>

#include <algorithm>

namespace shapescope::ui {
namespace {

/// It needs no trace of a script.
bool isOfWholeTexts(const Edit& edit) {
    const auto* code = std::get_if<edit::SetCode>(&edit);
    return code ? code->place.kind == SourcePlace::Kind::Script || code->place.kind == SourcePlace::Kind::ImportedModule
                : std::holds_alternative<edit::Replace>(edit);
}

QString answersKey(const QString& file) {
    const QFileInfo name(file);
    const QString path = name.exists() ? name.canonicalFilePath() : file;
    return "answers/" + QCryptographicHash::hash(path.toUtf8(), QCryptographicHash::Sha256).toHex();
}

} // namespace

class Document::UndoStep : public QUndoCommand {
public:
    UndoStep(Document& document, const QString& title, Subject after, int selection, QString gesture)
        : QUndoCommand(title), m_document(document), m_before(document.subject()), m_after(std::move(after)),
          m_selectedBefore(document.m_selected), m_selectedAfter(selection), m_gesture(std::move(gesture)) {}

    void undo() override { goTo(m_before, m_selectedBefore); }
    void redo() override { goTo(m_after, m_selectedAfter); }
    int id() const override { return m_gesture.isEmpty() ? -1 : 1; }
    bool mergeWith(const QUndoCommand* command) override {
        const auto* next = static_cast<const UndoStep*>(command);
        if (next->m_gesture != m_gesture)
            return false;
        m_after = next->m_after;
        setObsolete(m_after == m_before);
        return true;
    }

private:
    void goTo(const Subject& subject, int selection) {
        const Script *other = std::get_if<Script>(&subject), *current = m_document.script();
        m_document.become(other && current ? revertedTo(*other, *current) : subject, selection);
    }

    Document& m_document;
    Subject m_before;
    Subject m_after;
    int m_selectedBefore;
    int m_selectedAfter;
    QString m_gesture;
};

class Document::AnswerStep : public QUndoCommand {
public:
    AnswerStep(Document& document, const QString& title, Settings answers)
        : QUndoCommand(title), m_document(document), m_other(std::move(answers)) {}

    void undo() override { redo(); }
    void redo() override {
        std::swap(m_document.m_scriptAnswers, m_other);
        m_document.rememberAnswers();
        m_document.inspectAgain();
    }

private:
    Document& m_document;
    Settings m_other;
};

Document::~Document() {
    m_contents.options().cancel.request();
}

const Stage* Document::stage(int number) const {
    return number >= 1 && number <= std::ssize(stages()) ? &stages()[number - 1] : nullptr;
}

void Document::chooseOutput(std::string name) {
    m_output = std::move(name);
    become(subject(), 0);
}

bool Document::isModified() const {
    if (m_history.cleanIndex() < 0 || !m_patches.empty())
        return true;
    const auto [first, last] = std::minmax({m_history.cleanIndex(), m_history.index()});
    for (int step = first; step < last; ++step)
        if (!dynamic_cast<const AnswerStep*>(m_history.command(step)))
            return true;
    return false;
}

void Document::open(Subject subject, const QString& file) {
    aboutToOpen();
    m_file = file;
    m_output.clear();
    m_base.reset();
    recallAnswers();
    m_cursor = {};
    m_patching.cancel();
    m_patches.clear();
    m_afterEdits.clear();
    m_listed = OpenFile();
    m_history.clear();
    const auto* stages = std::get_if<Pipeline>(&subject);
    const int output = stages ? stages->outputPosition() + 1 : 0;
    become(std::move(subject), output);
    opened();
}

void Document::markSaved(const QString& file) {
    const bool isRenamed = m_file != file;
    m_file = file;
    m_typing.reset();
    m_history.setClean();
    if (isRenamed && script()) {
        rememberAnswers();
        inspectAgain();
    }
}

void Document::edit(const QString& title, const Edit& edit, int selection, const QString& gesture) {
    if (script() && !isOfWholeTexts(edit))
        return request({title, edit, selection});
    try {
        if (Subject edited = m_contents.edited(edit).subject(); edited != subject())
            record(title, std::move(edited), selection, gesture);
    } catch (const Error& error) {
        refused(title, describe(error));
        // Queued, since the field that must put its text back is in the middle of a change.
        QMetaObject::invokeMethod(this, &Document::pipelineChanged, Qt::QueuedConnection);
    }
}

void Document::record(const QString& title, Subject subject, int selection, const QString& gesture) {
    m_history.push(new UndoStep(*this, title, std::move(subject), selection > 0 ? selection : m_selected, gesture));
}

void Document::answer(const std::string& name, const std::string& code) {
    const QString title = "Answer " + qs(name).left(40);
    if (!script())
        return edit(title, edit::Answer{name, code});
    Settings answers = m_scriptAnswers;
    code.empty() ? answers.remove(name) : answers.set(name, code);
    if (answers != m_scriptAnswers)
        m_history.push(new AnswerStep(*this, title, std::move(answers)));
}

void Document::recallAnswers() {
    m_scriptAnswers.clear();
    const QStringList kept = m_file.isEmpty() ? QStringList() : preference(answersKey(m_file)).toStringList();
    for (qsizetype i = 0; i + 1 < kept.size(); i += 2)
        m_scriptAnswers.set(kept[i].toStdString(), kept[i + 1].toStdString());
}

void Document::rememberAnswers() const {
    QStringList kept;
    for (const Setting& given : m_scriptAnswers)
        kept << qs(given.name) << qs(given.code);
    if (!m_file.isEmpty())
        setPreference(answersKey(m_file), kept);
}

PlanOptions Document::optionsFor(const Subject& subject) const {
    PlanOptions options{.output = m_output, .keepsExpressions = true, .prefersTraining = true};
    if (const auto* script = std::get_if<Script>(&subject)) {
        options.overrides = m_scriptAnswers;
        if (m_addLiveOptions)
            m_addLiveOptions(*script, options);
    }
    return options;
}

void Document::setBase(std::string folder) {
    m_base = std::move(folder);
    inspectAgain();
}

void Document::become(Subject subject, int selection) {
    if (auto* placed = std::get_if<Script>(&subject); placed && m_base)
        placed->base = *m_base;
    // The steps from before a Save As hold the earlier name.
    if (auto* renamed = std::get_if<Script>(&subject); renamed && !m_file.isEmpty()) {
        renamed->file = m_file.toStdString();
        if (extensionOf(renamed->file) != ".ipynb")
            renamed->notebook.reset();
    }
    m_contents.options().cancel.request();
    const bool isPatched = m_patched && m_patched->subject() == subject;
    const PlanOptions options = optionsFor(subject);
    m_contents = isPatched ? *m_patched : OpenFile(std::move(subject), options);
    if (!m_patched) {
        m_typing.reset();
        m_patches.empty() ? m_draft.reset() : startPatch();
    }
    m_markedAxis.reset();
    m_listing.cancel();
    if (isPatched || !script()) {
        m_listed = m_contents;
        selection = std::min(std::max(selection, 1), static_cast<int>(stages().size()));
    } else {
        m_listing.start([this, contents = m_contents](const Job::Context& job) {
            contents.stageList();
            job.deliver([this, contents] {
                m_listed = contents;
                pipelineChanged();
            });
        });
    }
    const bool moved = std::exchange(m_selected, selection) != selection;
    if (moved)
        m_cursor = {};
    subjectChanged();
    pipelineChanged();
    if (moved)
        selectionChanged();
}

void Document::select(int number) {
    if (std::exchange(m_markedAxis, std::nullopt))
        markChanged();
    if (std::exchange(m_selected, number) == number)
        return;
    m_cursor = {};
    selectionChanged();
}

void Document::moveCursor(ExampleIndex cursor) {
    if (std::exchange(m_cursor, cursor) != cursor)
        cursorChanged();
}

void Document::markAxis(AxisPlace place) {
    select(place.stage);
    m_markedAxis = place;
    markChanged();
}

} // namespace shapescope::ui
