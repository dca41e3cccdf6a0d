#pragma once

#include "ui/document/inspection.h"
#include "ui/editor/code_editor.h"

namespace shapescope::ui {

/// Edits one piece of the document's Python. It underlines what the diagnostics point at, and under the pointer it
/// tells the dtype, shape and current value of any expression.
class LiveEditor : public CodeEditor {
    Q_OBJECT

public:
    LiveEditor(Inspection& inspection, SourcePlace place, const QString& name, Form form);

    const SourcePlace& place() const { return m_place; }

signals:
    /// What is wrong with this text; empty if nothing is.
    void problemChanged(const QString& html);

protected:
    Inspection& inspection() const { return m_inspection; }
    /// Null if the span lies in another text.
    QTextCursor selectionOf(const Span& span) const;
    bool viewportEvent(QEvent* event) override;

private:
    void follow();
    void underline();
    void explain(const QPoint& point);

    Inspection& m_inspection;
    SourcePlace m_place;
    Job m_evaluating;
};

/// A LiveEditor with a line below it for parameter help and errors.
QWidget* withRemarks(LiveEditor* editor);

} // namespace shapescope::ui
