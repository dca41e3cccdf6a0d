#pragma once

#include <QPlainTextEdit>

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

    CodeEditor(const QString& name, Form form);

    /// As it was typed: `toPlainText` would turn no-break spaces into others.
    QString code() const;
    /// Without `edited`, and with the cursor left where it is.
    void showCode(const QString& text);
    /// Lines count from 1.
    void goToLine(int line);

signals:
    void edited();
    /// Of the call around the cursor; empty if there is none, or the editor has lost the focus.
    void helpChanged(const QString& html);

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString textBeforeCursor() const;
    void complete(bool wasAsked);
    void fit();
    void paintLineNumbers();

    Form m_form;
    QWidget* m_margin = new QWidget(this);
    QStringListModel* m_names;
    QCompleter* m_completer;
    /// The text as it was last shown or reported. Colouring counts as a change too, and must not be reported.
    QString m_known;
};

} // namespace shapescope::ui
