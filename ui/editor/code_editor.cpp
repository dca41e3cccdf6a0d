#include "ui/editor/code_editor.h"

#include "ui/editor/assist.h"
#include "ui/editor/highlighter.h"
#include "ui/editor/line_notes.h"
#include "ui/look/theme.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QPainter>
#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStringListModel>
#include <QStyledItemDelegate>
#include <QTextBlock>

namespace shapescope::ui {
namespace {

/// How many characters two texts share at their start, and at their end. No pair of surrogates is parted.
std::pair<qsizetype, qsizetype> sharedEnds(QStringView a, QStringView b) {
    qsizetype start = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
    start -= start > 0 && a[start - 1].isHighSurrogate() ? 1 : 0;
    qsizetype end = std::mismatch(a.rbegin(), a.rend() - start, b.rbegin(), b.rend() - start).first - a.rbegin();
    end -= end > 0 && a[a.size() - end].isLowSurrogate() ? 1 : 0;
    return {start, end};
}

} // namespace

CodeEditor::CodeEditor(const QString& name, Form form)
    : m_form(form), m_names(new QStringListModel(this)), m_completer(new QCompleter(m_names, this)) {
    setAccessibleName(name);
    setTabChangesFocus(form == Form::Expression);
    auto* text = new QTextDocument(this);
    text->setDocumentLayout(new NotedLayout(text));
    setDocument(text);
    if (form == Form::Expression)
        setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    new Highlighter(document());
    m_margin->setVisible(form == Form::Page);
    m_margin->installEventFilter(this);
    m_completer->setWidget(this);
    m_completer->setMaxVisibleItems(9);
    m_completer->popup()->setItemDelegate(new QStyledItemDelegate(m_completer));
    connect(m_completer, qOverload<const QString&>(&QCompleter::activated), this,
            [this](const QString& chosen) { insertPlainText(chosen.mid(m_completer->completionPrefix().size())); });
    connect(this, &CodeEditor::textChanged, this, &CodeEditor::takeTyped);
    connect(this, &CodeEditor::cursorPositionChanged, this, [this] {
        m_revealed = {};
        if (hasFocus())
            helpChanged(parameterHelpHtml(textBeforeCursor()));
    });
    connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] { m_revealed = {}; });
    connect(this, &CodeEditor::updateRequest, m_margin, qOverload<>(&QWidget::update));
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this, &CodeEditor::fit,
            Qt::QueuedConnection);
    connect(&Theme::instance(), &Theme::changed, this, &CodeEditor::fit);
    fit();
}

QString CodeEditor::shownText() const {
    return document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
}

void CodeEditor::takeTyped() {
    const QString before = std::exchange(m_shown, shownText());
    if (before == m_shown)
        return;
    const auto [start, end] = sharedEnds(before, m_shown);
    m_code = m_code.left(start) + m_shown.mid(start, m_shown.size() - start - end) + m_code.right(end);
    edited(m_isTyping);
    codeChanged();
}

QTextCursor CodeEditor::showCode(const QString& text) {
    const QString wanted = QString(text).replace("\r\n", "\n");
    if (wanted == m_code)
        return {};
    const auto [start, end] = sharedEnds(m_code, wanted);
    QTextCursor cursor(document());
    {
        const QSignalBlocker quiet(this);
        const int scrolled = verticalScrollBar()->value();
        const int caret = textCursor().position();
        const bool isCaretWithin = caret >= start && caret <= m_code.size() - end;
        cursor.setPosition(static_cast<int>(start));
        cursor.setPosition(static_cast<int>(m_code.size() - end), QTextCursor::KeepAnchor);
        cursor.insertText(wanted.mid(start, wanted.size() - start - end));
        if (isCaretWithin) {
            cursor.setPosition(std::min(caret, cursor.position()));
            setTextCursor(cursor);
        }
        verticalScrollBar()->setValue(scrolled);
    }
    m_code = wanted;
    m_shown = shownText();
    m_margin->update();
    codeChanged();
    cursor.setPosition(static_cast<int>(start));
    return cursor;
}

void CodeEditor::changeAtOnce(const std::function<void()>& change) {
    const QScopedValueRollback atOnce(m_isTyping, false);
    QTextCursor whole(document());
    whole.beginEditBlock();
    change();
    whole.endEditBlock();
}

void CodeEditor::setMarks(Marks kind, const QList<QTextEdit::ExtraSelection>& marks) {
    m_marks[static_cast<int>(kind)] = marks;
    setExtraSelections(m_marks[0] + m_marks[1]);
}

void CodeEditor::reveal(const QTextCursor& place) {
    if (place.isNull())
        return;
    m_revealed = place;
    // With the next line, which tells where this one leads.
    const QRectF line = (blockBoundingGeometry(place.block()) | blockBoundingGeometry(place.block().next()))
                            .translated(contentOffset());
    if (m_form == Form::Expression || !isVisible() || (line.top() >= 0 && line.bottom() <= viewport()->height()))
        return;
    const int rows = viewport()->height() / fontMetrics().lineSpacing();
    QTextBlock top = place.block();
    for (int above = 0; above < rows / 4 && top.previous().isValid(); above += top.lineCount())
        top = top.previous();
    verticalScrollBar()->setValue(top.firstLineNumber());
}

int CodeEditor::lineNamed(const QString& name) const {
    const int line = name.toInt();
    return line >= 1 && line <= blockCount() ? line : 0;
}

QString CodeEditor::lineRange() const {
    return QString("1 to %1").arg(blockCount());
}

QString CodeEditor::numberOf(const QTextBlock& line) const {
    return QString::number(line.blockNumber() + 1);
}

void CodeEditor::goToLine(int line) {
    if (const QTextBlock block = document()->findBlockByNumber(line - 1); block.isValid()) {
        setTextCursor(QTextCursor(block));
        centerCursor();
    }
}

QString CodeEditor::textBeforeCursor() const {
    return m_code.left(textCursor().position());
}

void CodeEditor::fit() {
    setFont(codeFont());
    setTabStopDistance(QFontMetricsF(font()).horizontalAdvance("    "));
    if (m_form == Form::Page) {
        const int width = fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 99))) + px(12);
        setViewportMargins(width, 0, 0, 0);
        m_margin->setGeometry(contentsRect().left(), contentsRect().top(), width, contentsRect().height());
        return reveal(m_revealed);
    }
    constexpr int mostLines = 12;
    const int lines = std::clamp(static_cast<int>(document()->size().height()), 1, mostLines);
    setVerticalScrollBarPolicy(lines == mostLines ? Qt::ScrollBarAsNeeded : Qt::ScrollBarAlwaysOff);
    setFixedHeight(lines * (fontMetrics().lineSpacing() + 1) + 15);
}

void CodeEditor::forVisibleLines(const std::function<void(const QTextBlock&, const QRectF&)>& visit) const {
    QPointF origin = contentOffset();
    for (QTextBlock line = firstVisibleBlock(); line.isValid() && origin.y() < height(); line = line.next()) {
        const QRectF area = blockBoundingRect(line).translated(origin);
        visit(line, area);
        origin.ry() += area.height();
    }
}

void CodeEditor::paintLineNumbers() {
    QPainter painter(m_margin);
    painter.setFont(font());
    forVisibleLines([&](const QTextBlock& line, const QRectF& area) {
        painter.setPen(hasFocus() && line == textCursor().block() ? colours().text : colours().faint);
        painter.drawText(QRectF(0, area.top(), m_margin->width() - px(8), area.height()), Qt::AlignRight,
                         numberOf(line));
    });
}

bool CodeEditor::event(QEvent* event) {
    const bool result = QPlainTextEdit::event(event);
    if (event->type() == QEvent::Resize || event->type() == QEvent::Show)
        fit();
    if (event->type() == QEvent::FocusOut && static_cast<QFocusEvent*>(event)->reason() != Qt::PopupFocusReason)
        helpChanged({});
    return result;
}

bool CodeEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched == m_margin && event->type() == QEvent::Paint)
        paintLineNumbers();
    return QPlainTextEdit::eventFilter(watched, event);
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool isEnter = key == Qt::Key_Return || key == Qt::Key_Enter;
    const bool isCompleting = m_completer->popup()->isVisible();
    if (isReadOnly())
        return QPlainTextEdit::keyPressEvent(event);
    if (isCompleting && (isEnter || key == Qt::Key_Tab || key == Qt::Key_Escape))
        return event->ignore();
    if (key == Qt::Key_Space && event->modifiers() == Qt::ControlModifier)
        return complete(true);
    if (isEnter && m_form == Form::Expression && !(event->modifiers() & Qt::ShiftModifier))
        return event->ignore();
    if (isEnter) {
        const QString line = textCursor().block().text().left(textCursor().positionInBlock());
        const QString blanks = QRegularExpression(R"(^\s*)").match(line).captured();
        insertPlainText("\n" + blanks + (line.trimmed().endsWith(':') ? indentUnit() : ""));
        return ensureCursorVisible();
    }
    if (key == Qt::Key_Tab && m_form == Form::Page)
        return textCursor().hasSelection() ? indent(true) : insertPlainText(indentUnit());
    if (key == Qt::Key_Backtab && m_form == Form::Page)
        return indent(false);
    QPlainTextEdit::keyPressEvent(event);
    if (!event->text().isEmpty() && (isCompleting || event->text().front().isPrint()))
        complete(false);
    else if (key == Qt::Key_Left || key == Qt::Key_Right)
        m_completer->popup()->hide();
}

QString CodeEditor::indentUnit() const {
    static const QRegularExpression firstBlock(R"(^(?:def|class|if|for|while|with|try)\b.*:\n+([ \t]+)\S)",
                                               QRegularExpression::MultilineOption);
    const QRegularExpressionMatch found = firstBlock.match(m_code);
    return found.hasMatch() ? found.captured(1) : "    ";
}

void CodeEditor::indent(bool isInwards) {
    const QString unit = indentUnit();
    const QTextCursor caret = textCursor();
    const int last = document()->findBlock(caret.selectionEnd() - (caret.hasSelection() ? 1 : 0)).blockNumber();
    changeAtOnce([&] {
        for (QTextBlock line = document()->findBlock(caret.selectionStart());
             line.isValid() && line.blockNumber() <= last; line = line.next()) {
            QTextCursor start(line);
            if (isInwards && line.length() > 1) {
                start.insertText(unit);
            } else if (!isInwards && line.text().startsWith(unit)) {
                start.setPosition(line.position() + static_cast<int>(unit.size()), QTextCursor::KeepAnchor);
                start.removeSelectedText();
            }
        }
    });
}

void CodeEditor::complete(bool wasAsked) {
    const QString before = textBeforeCursor();
    const Completions found = completionsFor(before, m_code);
    const bool isAfterDot = before.chopped(found.typed.size()).endsWith('.');
    QAbstractItemView* popup = m_completer->popup();
    if (found.names.isEmpty() || found.names == QStringList{found.typed} || !(wasAsked || isAfterDot))
        return popup->hide();
    m_names->setStringList(found.names);
    m_completer->setCompletionPrefix(found.typed);
    popup->setFont(font());
    popup->setCurrentIndex(m_completer->completionModel()->index(0, 0));
    QRect area = cursorRect().translated(viewport()->pos() - QPoint(fontMetrics().horizontalAdvance(found.typed), -2));
    area.setWidth(px(280));
    m_completer->complete(area);
}

} // namespace shapescope::ui
