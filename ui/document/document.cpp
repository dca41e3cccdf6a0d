#include "ui/document/document.h"

#include <algorithm>

namespace shapescope::ui {

class Document::UndoStep : public QUndoCommand {
public:
    UndoStep(Document& document, const QString& title, Subject after, int selection, QString gesture)
        : QUndoCommand(title), m_document(document), m_before(document.subject()), m_after(std::move(after)),
          m_selectedBefore(document.m_selected), m_selectedAfter(selection), m_gesture(std::move(gesture)) {}

    void undo() override { m_document.become(m_before, m_selectedBefore); }
    void redo() override { m_document.become(m_after, m_selectedAfter); }
    int id() const override { return m_gesture.isEmpty() ? -1 : 1; }
    bool mergeWith(const QUndoCommand* command) override {
        const auto* next = static_cast<const UndoStep*>(command);
        if (next->m_gesture != m_gesture)
            return false;
        m_after = next->m_after;
        return true;
    }

private:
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
        m_document.inspectAgain();
    }

private:
    Document& m_document;
    Settings m_other;
};

Document::Document()
    : m_converting([this](const QString& failure) {
          m_whyNoPipeline = failure;
          pipelineChanged();
      }) {}

Document::~Document() {
    m_contents.options().cancel.request();
}

const Pipeline* Document::pipeline() const {
    return m_hasPipeline ? &m_contents.pipeline() : nullptr;
}

const Pipeline& Document::requirePipeline() const {
    if (const Pipeline* stages = pipeline())
        return *stages;
    if (isConverting())
        throw Error(code::InvalidArgument, "The script is still being read").helping("Try again in a moment");
    throw Error(code::InvalidArgument, "This script cannot become a pipeline. {}", m_whyNoPipeline.toStdString());
}

const Stage* Document::stage(int number) const {
    const Pipeline* stages = pipeline();
    return stages && number >= 1 && number <= std::ssize(stages->stages) ? &stages->stages[number - 1] : nullptr;
}

void Document::chooseOutput(std::string name) {
    m_output = std::move(name);
    become(subject(), 0);
}

void Document::open(Subject subject, const QString& file) {
    m_file = file;
    m_output.clear();
    m_scriptAnswers.clear();
    m_cursor = {};
    m_history.clear();
    const auto* stages = std::get_if<Pipeline>(&subject);
    const int output = stages ? stages->outputPosition() + 1 : 0;
    become(std::move(subject), output);
    opened();
}

void Document::save(const QString& file) {
    requirePipeline();
    m_contents.savePipeline(file.toStdString());
    if (script())
        m_history.push(new UndoStep(*this, "Convert to a pipeline", *pipeline(), m_selected, {}));
    m_file = file;
    m_history.setClean();
}

void Document::edit(const QString& title, const Edit& edit, int selection, const QString& gesture) {
    Subject subject = m_contents.edited(edit).subject();
    const Pipeline* before = pipeline();
    const auto* after = std::get_if<Pipeline>(&subject);
    if (!before || !after || *before != *after)
        m_history.push(new UndoStep(*this, title, std::move(subject), selection > 0 ? selection : m_selected, gesture));
}

void Document::answerInScript(const QString& title, const std::string& name, const std::string& code) {
    Settings answers = m_scriptAnswers;
    code.empty() ? answers.remove(name) : answers.set(name, code);
    if (script() && answers != m_scriptAnswers)
        m_history.push(new AnswerStep(*this, title, std::move(answers)));
}

void Document::become(Subject subject, int selection) {
    m_contents.options().cancel.request();
    const PlanOptions options{.overrides = std::holds_alternative<Script>(subject) ? m_scriptAnswers : Settings(),
                              .output = m_output,
                              .keepsExpressions = true,
                              .prefersTraining = true};
    m_contents = OpenFile(std::move(subject), options);
    m_hasPipeline = !script();
    m_whyNoPipeline.clear();
    m_markedAxis.reset();
    m_converting.cancel();
    if (const Pipeline* stages = pipeline()) {
        selection = std::min(std::max(selection, 1), static_cast<int>(stages->stages.size()));
    } else {
        m_converting.start([this, contents = m_contents](const Job::Context& job) {
            contents.pipeline();
            job.deliver([this] { m_hasPipeline = true; });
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
