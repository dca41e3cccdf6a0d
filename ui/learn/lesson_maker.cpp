#include "ui/learn/lesson_maker.h"

#include "core/base/text.h"
#include "core/inspect/lesson.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace shapescope::ui {
namespace {

QString conditionsHtml(const Lesson& lesson) {
    QStringList conditions = {"keeps " + codeHtml(qs(joined(lesson.keeps))),
                              "gives " + codeHtml(qs(joined(lesson.yields)))};
    if (lesson.elements)
        conditions << "has " + amount(*lesson.elements, "element");
    if (!lesson.startsWith.empty())
        conditions << "starts with the same " + amount(std::ssize(lesson.startsWith), "number");
    const QString last = conditions.takeLast();
    return "An answer is right if it has no error or warning, " + conditions.join(", ") + ", and " + last + ".";
}

QPlainTextEdit* addProseField(QFormLayout& form, const QString& name, const std::string& text, const QString& hint) {
    auto* field = new QPlainTextEdit(qs(text));
    field->setAccessibleName(name);
    field->setPlaceholderText(hint);
    field->setTabChangesFocus(true);
    field->setFixedHeight(px(68));
    form.addRow(name, field);
    return field;
}

void askForTexts(QWidget* parent, const Pipeline& pipeline, const std::function<void(const Pipeline&)>& then) {
    const Lesson& lesson = *pipeline.lesson;
    auto* dialog = new QDialog(parent);
    QVBoxLayout* layout = dialogLayout(*dialog, "Make a lesson",
                                       "This pipeline is the solution. Next, break it and save it for your students.");
    auto* fields = new QWidget;
    QFormLayout* form = formLayout(fields);
    auto* title = new QLineEdit(qs(lesson.title));
    title->setAccessibleName("Title");
    title->setPlaceholderText("What the lesson is about");
    form->addRow("Title", title);
    const QPlainTextEdit* text =
        addProseField(*form, "Text", lesson.text, "What to read first. Put `code` in backticks.");
    const QPlainTextEdit* goal = addProseField(*form, "Goal", lesson.goal, "What the pipeline should give");
    const QPlainTextEdit* hint = addProseField(*form, "Hint", lesson.hint, "Hidden until the student asks for it");
    layout->addWidget(fields);
    layout->addWidget(richLabel(conditionsHtml(lesson), "muted"));
    const auto finish = [=] {
        Pipeline made = pipeline;
        made.lesson->title = title->text().trimmed().toStdString();
        made.lesson->text = text->toPlainText().trimmed().toStdString();
        made.lesson->goal = goal->toPlainText().trimmed().toStdString();
        made.lesson->hint = hint->toPlainText().trimmed().toStdString();
        dialog->accept();
        then(made);
    };
    QPushButton* make = button("Make the lesson", finish, "primary");
    const auto enable = [=] { make->setEnabled(!title->text().trimmed().isEmpty()); };
    QObject::connect(title, &QLineEdit::textChanged, make, enable);
    enable();
    addDialogButtons(*dialog, make);
    dialog->resize(px(600), dialog->heightForWidth(px(600)));
    dialog->open();
    title->setFocus();
}

} // namespace

LessonMaker::LessonMaker(QWidget& window, Document& document)
    : QObject(&window), m_window(window), m_document(document), m_solving([this](const QString& failure) {
          if (!failure.isEmpty())
              showFailure(&m_window, "No lesson was made.", failure);
      }) {
    connect(&document, &Document::subjectChanged, this, [this] { m_solving.cancel(); });
}

void LessonMaker::start() {
    const auto adopt = [this](const Pipeline& lesson) {
        if (m_document.script())
            madeOfScript(lesson);
        else
            m_document.edit("Make a lesson", edit::Replace{lesson});
    };
    m_solving.start([this, adopt, file = m_document.contents()](const Job::Context& job) {
        // The conditions are those of the pipeline that students get, which a script first has to become.
        Pipeline pipeline = file.pipeline();
        Lesson lesson = lessonSolvedBy(pipeline, OpenFile(pipeline).sample(job.cancel));
        if (const std::optional<Lesson>& earlier = pipeline.lesson)
            std::tie(lesson.title, lesson.text, lesson.hint) = std::tie(earlier->title, earlier->text, earlier->hint);
        pipeline.lesson = std::move(lesson);
        job.deliver([this, pipeline, adopt] { askForTexts(&m_window, pipeline, adopt); });
    });
}

} // namespace shapescope::ui
