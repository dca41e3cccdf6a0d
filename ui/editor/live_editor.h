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

signals:
    /// What is wrong with this text; empty if nothing is.
    void problemChanged(const QString& html);

protected:
    bool viewportEvent(QEvent* event) override;

private:
    void underline();
    bool isHere(const Span& span) const;
    QTextCursor selectionOf(const Span& span) const;
    void explain(const QPoint& point);

    Inspection& m_inspection;
    SourcePlace m_place;
    Job m_evaluating;
};

/// A LiveEditor with a line below it for parameter help and errors.
QWidget* withRemarks(LiveEditor* editor);

} // namespace shapescope::ui
