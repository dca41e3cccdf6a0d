#pragma once

#include "ui/editor/code_editor.h"

#include <QPointer>

class QAbstractButton;
class QLabel;
class QLineEdit;

namespace shapescope::ui {

/// Finds and replaces plain text in an editor, and goes to its lines. It is hidden until it is asked for, and Escape
/// hides it again.
class FindBar : public QWidget {
public:
    enum class Mode { Find, Replace, GoToLine };

    FindBar();

    void setEditor(CodeEditor* editor);
    /// A selection within one line becomes the text to find.
    void open(Mode mode);
    /// 1 for the next match, -1 for the one before. It goes round at the ends.
    void step(int direction);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QList<QTextCursor> matches() const;
    void markMatches();
    /// The first match that starts at that position or after it.
    void selectFrom(int position);
    void replaceOne();
    void replaceAll();
    void goToLine();
    void dismiss();

    QPointer<CodeEditor> m_editor;
    QMetaObject::Connection m_following;
    QWidget* m_finding = new QWidget;
    QWidget* m_replacing = new QWidget;
    QWidget* m_going = new QWidget;
    QLineEdit* m_wanted;
    QLineEdit* m_replacement;
    QLineEdit* m_line;
    QAbstractButton* m_matchesCase;
    QLabel* m_count;
    QLabel* m_range;
};

} // namespace shapescope::ui
