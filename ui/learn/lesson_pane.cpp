#include "ui/learn/lesson_pane.h"

#include "core/inspect/lesson.h"
#include "ui/learn/bundled.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

const Pipeline* lessonIn(const Document& document) {
    const Pipeline* pipeline = document.pipeline();
    return pipeline && pipeline->lesson ? pipeline : nullptr;
}

/// From 1; 0 for a lesson that does not come with the program.
int numberOf(const Lesson& lesson) {
    const auto found = std::ranges::find(lessons(), qs(lesson.title), &BundledPipeline::title);
    return found == lessons().end() ? 0 : static_cast<int>(found - lessons().begin()) + 1;
}

} // namespace

LessonPane::LessonPane(Inspection& inspection)
    : m_inspection(inspection), m_title(richLabel({})), m_text(richLabel({})), m_goal(richLabel({})),
      m_hint(richLabel({})), m_status(richLabel({})), m_hintButton(button("Hint", [this] { toggleHint(); })),
      m_next(button(
          "Next lesson", [this] { goOn(); }, "primary")),
      m_fold(iconButton("up", "Show or hide the lesson's text", [this] {
          m_showsText = !m_showsText;
          refresh();
      })) {
    setAccessibleName("Lesson");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    m_hintButton->setCheckable(true);
    QFrame* banner = frame("notice");
    QVBoxLayout* layout = column(banner, 12, 6);
    layout->setContentsMargins(12, 7, 8, 10);
    QHBoxLayout* top = row({m_title, m_fold}, 6);
    top->setStretch(0, 1);
    layout->addLayout(top);
    for (QLabel* line : {m_text, m_goal, m_hint})
        layout->addWidget(line);
    QHBoxLayout* bottom = row({m_status, m_hintButton, m_next}, 6);
    bottom->setStretch(0, 1);
    layout->addLayout(bottom);
    QVBoxLayout* outer = column(this, 0, 0);
    outer->setContentsMargins(10, 10, 10, 0);
    outer->addWidget(banner);

    connect(&inspection.document(), &Document::opened, this, [this] {
        m_hintButton->setChecked(false);
        m_showsText = true;
        refresh();
    });
    connect(&inspection.document(), &Document::subjectChanged, this, &LessonPane::refresh);
    connect(&inspection, &Inspection::helpChanged, this, [this] {
        if (m_inspection.help() == Inspection::Help::Hinted)
            m_hintButton->setChecked(true);
        refresh();
    });
    connect(&inspection, &Inspection::reportChanged, this, &LessonPane::refresh);
    connect(&Theme::instance(), &Theme::changed, this, &LessonPane::refresh);
    hide();
}

void LessonPane::toggleHint() {
    if (m_inspection.help() == Inspection::Help::Hidden)
        m_inspection.setHelp(Inspection::Help::Hinted);
    refresh();
}

void LessonPane::goOn() {
    Document& document = m_inspection.document();
    // The solution of a bundled lesson is no work that anyone wants to be asked about.
    if (document.file().isEmpty())
        document.history().setClean();
    chosen(lessons().at(numberOf(*lessonIn(document)->lesson)).pipeline);
}

void LessonPane::refresh() {
    const Pipeline* pipeline = lessonIn(m_inspection.document());
    setVisible(pipeline != nullptr);
    if (!pipeline)
        return;
    const Lesson& lesson = *pipeline->lesson;
    const int place = numberOf(lesson);
    const bool isJudged = m_inspection.depth() >= Inspection::Depth::Sampled;
    const QString missing = isJudged ? qs(whatIsMissing(*pipeline, m_inspection.report())) : QString();
    const bool isSolved = isJudged && missing.isEmpty();
    if (isSolved)
        rememberSolved(qs(lesson.title));

    const QString prefix = place > 0 ? QString("Lesson %1 of %2").arg(place).arg(lessons().size()) : "Lesson";
    m_title->setText(mutedHtml(prefix) + "<br><b>" + qs(lesson.title).toHtmlEscaped() + "</b>");
    m_text->setText(proseHtml(qs(lesson.text).trimmed()));
    m_text->setVisible(m_showsText && !lesson.text.empty());
    m_fold->setIcon(icon(m_showsText ? "up" : "down", &Colours::muted));
    m_goal->setText("<b>Goal</b>&nbsp; " + proseHtml(qs(lesson.goal).trimmed()));
    m_hint->setText("<b>Hint</b>&nbsp; " + proseHtml(qs(lesson.hint).trimmed()));
    m_hint->setVisible(m_hintButton->isChecked() && !isSolved);
    m_hintButton->setVisible(!isSolved && !lesson.hint.empty());
    m_next->setVisible(isSolved && place > 0 && place < std::ssize(lessons()));
    m_status->setText(isSolved   ? colouredHtml("<b>✓ Solved</b>", colours().good)
                      : isJudged ? mutedHtml("<b>Not yet.</b> " + proseHtml(missing))
                                 : mutedHtml("Checking…"));
}

} // namespace shapescope::ui
