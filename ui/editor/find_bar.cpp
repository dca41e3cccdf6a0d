#include "ui/editor/find_bar.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QLineEdit>
#include <QTextBlock>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr qsizetype mostMarkedMatches = 1000;

QLineEdit* barField(const QString& name) {
    auto* field = new QLineEdit;
    field->setAccessibleName(name);
    field->setPlaceholderText(name);
    return field;
}

} // namespace

FindBar::FindBar()
    : m_wanted(barField("Find")), m_replacement(barField("Replace with")), m_line(barField("Go to line")),
      m_matchesCase(new QToolButton), m_count(label({}, "muted")), m_range(label({}, "muted")) {
    setAccessibleName("Find and replace");
    m_matchesCase->setText("Aa");
    m_matchesCase->setCheckable(true);
    m_matchesCase->setAccessibleName("Match case");
    m_matchesCase->setToolTip("Match case");
    QVBoxLayout* layout = column(this, 0, 4);
    const auto addRow = [&](QWidget* owner, std::initializer_list<QWidget*> widgets) {
        QHBoxLayout* line = row(widgets, 4);
        line->setContentsMargins({});
        line->setStretch(0, 1);
        owner->setLayout(line);
        layout->addWidget(owner);
    };
    const auto closer = [this] { return iconButton("close", "Close (Esc)", [this] { dismiss(); }); };
    addRow(m_finding,
           {m_wanted, m_count, m_matchesCase, iconButton("up", "Previous match (Shift+F3)", [this] { step(-1); }),
            iconButton("down", "Next match (F3)", [this] { step(1); }), closer()});
    addRow(m_replacing, {m_replacement, button("Replace", [this] { replaceOne(); }),
                         button("Replace all", [this] { replaceAll(); })});
    addRow(m_going, {m_line, m_range, closer()});
    for (QLabel* remark : {m_count, m_range}) {
        remark->setWordWrap(false);
        remark->setMinimumWidth(0);
    }
    setTabOrder(m_wanted, m_replacement);
    const auto search = [this] { selectFrom(m_editor->textCursor().selectionStart()); };
    connect(m_wanted, &QLineEdit::textEdited, this, search);
    connect(m_matchesCase, &QAbstractButton::toggled, this, search);
    connect(&Theme::instance(), &Theme::changed, this, &FindBar::markMatches);
    hide();
}

void FindBar::setEditor(CodeEditor* editor) {
    if (editor == m_editor)
        return;
    if (m_editor)
        m_editor->setMarks(CodeEditor::Marks::Matches, {});
    disconnect(m_following);
    m_editor = editor;
    m_following = connect(editor, &CodeEditor::codeChanged, this, &FindBar::markMatches);
    if (editor->isReadOnly())
        m_replacing->hide();
    markMatches();
}

void FindBar::open(Mode mode) {
    m_finding->setVisible(mode != Mode::GoToLine);
    m_replacing->setVisible(mode == Mode::Replace && !m_editor->isReadOnly());
    m_going->setVisible(mode == Mode::GoToLine);
    show();
    if (const QString selected = m_editor->textCursor().selectedText();
        mode != Mode::GoToLine && !selected.isEmpty() && !selected.contains(QChar::ParagraphSeparator))
        m_wanted->setText(selected);
    m_range->setText(m_editor->lineRange());
    QLineEdit* field = mode == Mode::GoToLine ? m_line : m_wanted;
    field->selectAll();
    field->setFocus();
    markMatches();
}

QList<QTextCursor> FindBar::matches() const {
    QList<QTextCursor> found;
    if (!m_editor || isHidden() || m_finding->isHidden() || m_wanted->text().isEmpty())
        return found;
    const auto flags = m_matchesCase->isChecked() ? QTextDocument::FindCaseSensitively : QTextDocument::FindFlags();
    for (QTextCursor at(m_editor->document());
         !(at = m_editor->document()->find(m_wanted->text(), at, flags)).isNull();)
        if (!m_editor->isFixed(at.block()))
            found << at;
    return found;
}

void FindBar::markMatches() {
    if (!m_editor)
        return;
    const QList<QTextCursor> found = matches();
    QList<QTextEdit::ExtraSelection> marks;
    QTextCharFormat format;
    format.setBackground(colours().unknown);
    for (const QTextCursor& match : found.mid(0, mostMarkedMatches))
        marks << QTextEdit::ExtraSelection{match, format};
    m_editor->setMarks(CodeEditor::Marks::Matches, marks);
    const QTextCursor caret = m_editor->textCursor();
    const auto current = std::ranges::find_if(found, [&](const QTextCursor& match) {
        return match.selectionStart() == caret.selectionStart() && match.selectionEnd() == caret.selectionEnd();
    });
    m_count->setText(m_wanted->text().isEmpty() ? ""
                     : found.isEmpty()          ? "No matches"
                     : current == found.end()   ? amount(found.size(), "match", "matches")
                                                : number(current - found.begin() + 1) + " of " + number(found.size()));
}

void FindBar::selectFrom(int position) {
    if (const QList<QTextCursor> found = matches(); !found.isEmpty()) {
        const auto next = std::ranges::lower_bound(found, position, {}, &QTextCursor::selectionStart);
        m_editor->setTextCursor(next == found.end() ? found.front() : *next);
    }
    markMatches();
}

void FindBar::step(int direction) {
    if (isHidden() || m_finding->isHidden())
        open(Mode::Find);
    const QTextCursor caret = m_editor->textCursor();
    const QList<QTextCursor> found = matches();
    if (direction > 0 || found.isEmpty())
        return selectFrom(caret.selectionEnd());
    const auto next = std::ranges::lower_bound(found, caret.selectionStart(), {}, &QTextCursor::selectionStart);
    selectFrom((next == found.begin() ? found.back() : next[-1]).selectionStart());
}

void FindBar::replaceOne() {
    QTextCursor caret = m_editor->textCursor();
    const auto sensitivity = m_matchesCase->isChecked() ? Qt::CaseSensitive : Qt::CaseInsensitive;
    const bool isOnMatch = caret.hasSelection() && !m_editor->isFixed(caret.block()) &&
                           caret.selectedText().compare(m_wanted->text(), sensitivity) == 0;
    if (isOnMatch)
        m_editor->changeAtOnce([&] { caret.insertText(m_replacement->text()); });
    selectFrom(caret.selectionStart());
}

void FindBar::replaceAll() {
    QList<QTextCursor> found = matches();
    m_editor->changeAtOnce([&] {
        for (QTextCursor& match : found)
            match.insertText(m_replacement->text());
    });
    if (!found.isEmpty())
        m_count->setText(number(found.size()) + " replaced");
}

void FindBar::goToLine() {
    const int line = m_editor->lineNamed(m_line->text());
    if (line == 0)
        return m_range->setText("No such line. " + m_editor->lineRange());
    dismiss();
    m_editor->goToLine(line);
}

void FindBar::dismiss() {
    m_editor->setFocus();
    hide();
    markMatches();
}

void FindBar::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape)
        dismiss();
    else if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter)
        QWidget::keyPressEvent(event);
    else if (m_going->isVisible())
        goToLine();
    else if (focusWidget() == m_replacement)
        replaceOne();
    else
        step(event->modifiers() & Qt::ShiftModifier ? -1 : 1);
}

} // namespace shapescope::ui
