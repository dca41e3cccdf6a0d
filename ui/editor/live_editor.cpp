#include "ui/editor/live_editor.h"

#include "core/base/utf8.h"
#include "ui/document/commands.h"
#include "ui/editor/line_notes.h"
#include "ui/look/text.h"
#include "ui/look/tone.h"
#include "ui/look/widgets.h"

#include <QRegularExpression>
#include <QToolTip>

namespace shapescope::ui {
namespace {

QString valueHtml(const Tensor& value, const TensorSpec& type, Index element) {
    QString text = qs(valuesText(value));
    if (type.classNames && value.rank() == 0 && isInteger(value.dtype()))
        text = labelText(value.integerAt(), type.classNames);
    const QString shape = type.isDense() && !type.shape.isFull() ? ", shape " + qs(value.shape().text()) : "";
    return "<p>" + mutedHtml("For element " + number(element) + shape) + "<br>" + codeHtml(text);
}

/// A lambda's parameter is no expression, so its first use stands for it. Any other position stands for itself.
qsizetype useOfParameterAt(QTextCursor cursor) {
    static const QRegularExpression openHead(R"(\blambda\b[\w\s,*]*$)");
    const int position = cursor.position();
    const QString text = cursor.document()->toPlainText();
    cursor.select(QTextCursor::WordUnderCursor);
    if (!cursor.hasSelection() || !text.left(position).right(200).contains(openHead))
        return position;
    const QRegularExpression name(R"((?<![\w.]))" + QRegularExpression::escape(cursor.selectedText()) + R"(\b)");
    const qsizetype use = text.indexOf(name, cursor.selectionEnd());
    return use < 0 ? position : use;
}

} // namespace

LiveEditor::LiveEditor(Inspection& inspection, SourcePlace place, const QString& name, Form form)
    : CodeEditor(name, form), m_inspection(inspection), m_place(std::move(place)) {
    Document& document = inspection.document();
    setUndoRedoEnabled(false);
    leaveUndoToWindow(this);
    showCode(qs(codeAt(document, m_place)));
    connect(&document, &Document::pipelineChanged, this, &LiveEditor::follow);
    connect(this, &CodeEditor::edited, this,
            [this, &document](bool isTyping) { setCodeAt(document, m_place, code().toStdString(), isTyping); });
    connect(&inspection, &Inspection::reportChanged, this, &LiveEditor::underline);
    connect(&Theme::instance(), &Theme::changed, this, &LiveEditor::underline);
    QMetaObject::invokeMethod(this, &LiveEditor::underline, Qt::QueuedConnection);
}

void LiveEditor::follow() {
    reveal(showCode(qs(codeAt(m_inspection.document(), m_place))));
}

QTextCursor LiveEditor::selectionOf(const Span& span) const {
    if (!span)
        return {};
    std::string_view text = span.source->text();
    std::uint32_t start = 0;
    if (!span.source->place().isSameText(m_place)) {
        // A field of a script's stage shows a piece of the script.
        const bool isPiece = m_place.stage >= 0 && m_inspection.inspected().script();
        const Span piece = isPiece ? m_inspection.inspected().spanAt(m_place) : Span();
        if (!piece || !piece.contains(span) || qs(editorText(piece.text())) != code())
            return {};
        text = piece.text();
        start = piece.begin;
    }
    const auto positionOf = [&](std::uint32_t offset) {
        return std::min<int>(qs(editorText(text.substr(0, offset - start))).size(), document()->characterCount() - 1);
    };
    const int end = positionOf(span.end);
    QTextCursor cursor(document());
    cursor.setPosition(std::max(0, std::min(positionOf(span.begin), end - 1)));
    cursor.setPosition(std::max(end, std::min(1, document()->characterCount() - 1)), QTextCursor::KeepAnchor);
    return cursor;
}

void LiveEditor::underline() {
    if (m_inspection.depth() < Inspection::Depth::Checked)
        return;
    QList<QTextEdit::ExtraSelection> selections;
    QString problem;
    const auto mark = [&](const Span& span, const Tone& tone, const std::string& message) {
        QTextEdit::ExtraSelection selection{selectionOf(span), {}};
        if (selection.cursor.isNull())
            return;
        selection.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
        selection.format.setUnderlineColor(colours().*tone.colour);
        selection.format.setToolTip(colouredHtml(proseHtml(qs(message)), colours().*tone.colour));
        if (problem.isEmpty())
            problem = selection.format.toolTip();
        selections << selection;
    };
    for (const Diagnostic& diagnostic : m_inspection.report().diagnostics) {
        if (diagnostic.severity == Severity::Note)
            continue;
        mark(diagnostic.underlined, toneOf(diagnostic.severity), diagnostic.summary);
        if (diagnostic.cause && diagnostic.cause->place.span != diagnostic.underlined)
            mark(diagnostic.cause->place.span, causeTone, "Cause: " + diagnostic.cause->message);
    }
    setMarks(Marks::Problems, selections);
    problemChanged(problem);
}

bool LiveEditor::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::Leave)
        m_evaluating.cancel();
    if (event->type() != QEvent::ToolTip)
        return CodeEditor::viewportEvent(event);
    explain(static_cast<QHelpEvent*>(event)->pos());
    return true;
}

void LiveEditor::explain(const QPoint& point) {
    m_evaluating.cancel();
    const OpenFile& file = m_inspection.inspected();
    const int halfCharacter = fontMetrics().averageCharWidth() / 2;
    const QTextCursor cursor = cursorForPosition(point - QPoint(halfCharacter, 0));
    if (m_inspection.depth() == Inspection::Depth::Stale)
        return QToolTip::hideText();
    if (cursor.atBlockEnd()) {
        const QString note = noteOf(cursor.block());
        return QToolTip::showText(viewport()->mapToGlobal(point), note.isEmpty() ? note : codeHtml(note), this);
    }
    QString problems;
    for (const QTextEdit::ExtraSelection& marked : extraSelections())
        if (!marked.format.toolTip().isEmpty() && marked.cursor.selectionStart() <= cursor.position() &&
            cursor.position() < marked.cursor.selectionEnd())
            problems += "<p>" + marked.format.toolTip();
    const auto show = [this, problems, where = viewport()->mapToGlobal(point)](const QString& html) {
        QToolTip::showText(where, html + problems, this);
    };

    const QString before = code().left(useOfParameterAt(cursor));
    const std::uint32_t offset = sourceOffset(file.codeAt(m_place), static_cast<std::uint32_t>(before.toUtf8().size()));
    const std::optional<TracedExpression> expression = file.expressionAt(m_place, offset);
    if (!expression || expression->span.text().starts_with("lambda"))
        return show({});
    const QString subject = "<p>" + codeHtml(qs(expression->span.text()).simplified().left(70)) + "<br>";
    if (!expression->type)
        return show(subject + "<b>" + codeHtml(qs(expression->text).left(300)) + "</b>");
    const TensorSpec type = *expression->type;
    const QString known = subject + "<b>" + codeHtml(dtypeText(type) + " ") + shapeHtml(type.shape) + "</b>";
    show(known);
    if (type.kind == TensorKind::Dataset)
        return;
    const Index element = m_inspection.document().cursor().element;
    m_evaluating.start([=, place = m_place](const Job::Context& job) {
        if (const std::optional<Tensor> result = file.valueAt(place, offset, element, job.cancel))
            job.deliver([=] { show(known + valueHtml(*result, type, element)); });
    });
}

QWidget* withRemarks(LiveEditor* editor) {
    auto* both = new QWidget;
    QVBoxLayout* layout = column(both, 0, 4);
    layout->addWidget(editor, 1);
    both->setFocusProxy(editor);
    const auto addRemark = [&](auto signal) {
        QLabel* remark = richLabel({}, "muted");
        remark->hide();
        layout->addWidget(remark);
        QObject::connect(editor, signal, remark, [remark](const QString& html) {
            remark->setText(html);
            remark->setVisible(!html.isEmpty());
        });
    };
    if (editor->place().kind != SourcePlace::Kind::Script && editor->place().kind != SourcePlace::Kind::ImportedModule)
        addRemark(&LiveEditor::problemChanged);
    addRemark(&CodeEditor::helpChanged);
    return both;
}

} // namespace shapescope::ui
