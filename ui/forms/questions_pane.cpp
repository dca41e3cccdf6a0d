#include "ui/forms/questions_pane.h"

#include "core/inspect/stand_in.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QApplication>
#include <QLineEdit>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr int mostQuestions = 3;

} // namespace

QuestionsPane::QuestionsPane(Inspection& inspection)
    : m_inspection(inspection), m_layout(column(this, 0, 8)), m_answering([this](const QString& failure) {
          if (!failure.isEmpty())
              showFailure(this, "That file does not answer the question.", failure);
      }) {
    m_layout->setContentsMargins(16, 16, 16, 2);
    hide();
    connect(&inspection, &Inspection::reportChanged, this, &QuestionsPane::refresh);
    connect(&inspection.document(), &Document::subjectChanged, this, [this] { m_answering.cancel(); });
}

void QuestionsPane::refresh() {
    const std::vector<Question> before = std::exchange(m_questions, m_inspection.report().questions);
    const auto* pipeline = std::get_if<Pipeline>(&m_inspection.inspected().subject());
    const Settings answeredBefore =
        std::exchange(m_answers, pipeline ? pipeline->answers : m_inspection.inspected().options().overrides);
    const auto shown = [](const Question& question) {
        return std::tie(question.name, question.stage, question.reason);
    };
    if (std::ranges::equal(before, m_questions, {}, shown, shown) && answeredBefore == m_answers)
        return;
    const bool hadFocus = isAncestorOf(QApplication::focusWidget());
    if (hadFocus)
        parentWidget()->setFocus();
    clear(m_layout);
    for (int i = 0; i < std::min<int>(std::ssize(m_questions), mostQuestions); ++i)
        m_layout->addWidget(formFor(m_questions[i]));
    if (m_questions.size() > mostQuestions)
        m_layout->addWidget(label(number(std::ssize(m_questions) - mostQuestions) + " more after these", "muted"));
    if (!m_answers.empty())
        m_layout->addWidget(formFor(m_answers));
    setVisible(!m_questions.empty() || !m_answers.empty());
    if (hadFocus && !m_questions.empty()) {
        QWidget* next = m_layout->itemAt(0)->widget();
        next->show();
        next->findChild<QLineEdit*>()->setFocus();
    }
}

QWidget* QuestionsPane::formFor(const Settings& answers) {
    QFrame* box = frame("box");
    QVBoxLayout* layout = column(box, 12, 6);
    layout->addWidget(label("Your answers", "heading"));
    for (const Setting& given : answers) {
        auto* edit = new QLineEdit(qs(given.code));
        edit->setAccessibleName("Change " + qs(given.name));
        edit->setToolTip("Enter keeps the change. An empty answer asks again.");
        edit->setFont(codeFont());
        edit->setCursorPosition(0);
        layout->addWidget(richLabel(codeHtml(qs(given.name).left(120)), "muted"));
        layout->addWidget(edit);
        connect(edit, &QLineEdit::returnPressed, this, [this, edit, name = given.name] {
            m_inspection.document().answer(name, edit->text().trimmed().toStdString());
        });
    }
    return box;
}

QWidget* QuestionsPane::formFor(const Question& question) {
    QFrame* box = frame("notice");
    QVBoxLayout* layout = column(box, 12, 6);
    layout->addWidget(richLabel("<b>What is " + codeHtml(qs(question.name).left(120)) + "?</b>"));
    const QString needer = question.stage > 0 ? QString("Stage %1 needs it. ").arg(question.stage) : QString();
    layout->addWidget(richLabel(needer + proseHtml(qs(question.reason)) + ".", "muted"));
    auto* edit = new QLineEdit;
    edit->setAccessibleName("Answer for " + qs(question.name));
    edit->setPlaceholderText("A value, then Enter");
    edit->setFont(codeFont());
    layout->addWidget(edit);
    connect(edit, &QLineEdit::returnPressed, this, [this, edit, name = question.name] {
        if (const QString code = edit->text().trimmed(); !code.isEmpty())
            m_inspection.document().answer(name, code.toStdString());
    });
    const auto offerType = [edit, isModel = question.reason.find("stored model") != std::string::npos] {
        // A model has the type that it takes, and the type that it gives.
        edit->setText(isModel ? "(tf.TensorSpec([None, 4]), tf.TensorSpec([None, 1]))"
                              : "tf.TensorSpec([None, 4], tf.float32)");
        edit->setSelection(static_cast<int>(edit->text().indexOf('[')) + 1, 7);
        edit->setFocus();
    };
    const auto offerFile = [this, question] {
        askForFile(this, "Choose a file to stand in", {},
                   [this, question](const QString& path) { answerWithFile(question, path); });
    };
    QLayout* links = wrappingRow(14);
    layout->addLayout(links);
    links->addWidget(button("Give dtype and shape", offerType, "link"));
    links->addWidget(button("Choose a file", offerFile, "link"));
    return box;
}

void QuestionsPane::answerWithFile(const Question& question, const QString& path) {
    m_answering.start([this, file = m_inspection.document().contents(), question, path](const Job::Context& job) {
        job.deliver(
            [this, name = question.name, code = answerFromFile(file, question, path.toStdString(), job.cancel)] {
                m_inspection.document().answer(name, code);
            });
    });
}

} // namespace shapescope::ui
