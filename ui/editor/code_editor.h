#pragma once

#include <QPlainTextEdit>
#include <QTextBlock>

#include <array>
#include <functional>

class QCompleter;
class QStringListModel;

namespace shapescope::ui {

/// Python with colours and completion.
class CodeEditor : public QPlainTextEdit {
    Q_OBJECT

public:
    enum class Form {
        Expression, ///< A field that is as high as its text. Tab moves on to the next field.
        Page        ///< Statements, with line numbers.
    };

    /// Who has marked some text.
    enum class Marks { Problems, Matches };

    CodeEditor(const QString& name, Form form);

    /// As it was typed: `toPlainText` would turn no-break spaces into others.
    const QString& code() const { return m_code; }
    /// Without `edited`. Only what differs is replaced, and the result is the cursor at the start of that.
    QTextCursor showCode(const QString& text);
    /// All that `change` does to the text is one edit, and no typing.
    void changeAtOnce(const std::function<void()>& change);
    void setMarks(Marks kind, const QList<QTextEdit::ExtraSelection>& marks);
    /// Lines count from 1.
    void goToLine(int line);
    /// Scrolls only if it cannot be seen, and leaves the caret where it is.
    void reveal(const QTextCursor& place);

    /// The line that a person means by that text; 0 if there is none.
    virtual int lineNamed(const QString& name) const;
    /// "1 to 40"
    virtual QString lineRange() const;
    /// That line is not the person's to change.
    virtual bool isFixed(const QTextBlock&) const { return false; }

signals:
    /// By the person.
    void edited(bool isTyping);
    /// By anyone.
    void codeChanged();
    /// Of the call around the cursor; empty if there is none, or the editor has lost the focus.
    void helpChanged(const QString& html);

protected:
    /// What stands in the margin.
    virtual QString numberOf(const QTextBlock& line) const;
    /// Calls `visit` for each line that can be seen, with its place in the viewport.
    void forVisibleLines(const std::function<void(const QTextBlock&, const QRectF&)>& visit) const;

    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString textBeforeCursor() const;
    QString shownText() const;
    void takeTyped();
    /// By one level, in or out.
    void indent(bool isInwards);
    QString indentUnit() const;
    void complete(bool wasAsked);
    void fit();
    void paintLineNumbers();

    Form m_form;
    QWidget* m_margin = new QWidget(this);
    QStringListModel* m_names;
    QCompleter* m_completer;
    /// Character for character as it is shown, but for the rare ones that the widget turns into line breaks.
    QString m_code;
    /// As it was last shown or reported. Colouring counts as a change too, and must not be reported.
    QString m_shown;
    /// It stays in view while the panes settle, until the person scrolls or moves the caret.
    QTextCursor m_revealed;
    bool m_isTyping = true;
    std::array<QList<QTextEdit::ExtraSelection>, 2> m_marks;
};

} // namespace shapescope::ui
