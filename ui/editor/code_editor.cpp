#include "ui/editor/code_editor.h"

#include "ui/editor/assist.h"
#include "ui/editor/highlighter.h"
#include "ui/look/theme.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QPainter>
#include <QRegularExpression>
#include <QScrollBar>
#include <QStringListModel>
#include <QStyledItemDelegate>
#include <QTextBlock>

namespace shapescope::ui {

CodeEditor::CodeEditor(const QString& name, Form form)
    : m_form(form), m_names(new QStringListModel(this)), m_completer(new QCompleter(m_names, this)) {
    setAccessibleName(name);
    setTabChangesFocus(form == Form::Expression);
    setLineWrapMode(form == Form::Expression ? WidgetWidth : NoWrap);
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
    connect(this, &CodeEditor::textChanged, this, [this] {
        if (const QString text = code(); std::exchange(m_known, text) != text)
            edited();
    });
    connect(this, &CodeEditor::cursorPositionChanged, this, [this] {
        if (hasFocus())
            helpChanged(parameterHelpHtml(textBeforeCursor()));
    });
    connect(this, &CodeEditor::updateRequest, m_margin, qOverload<>(&QWidget::update));
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this, &CodeEditor::fit,
            Qt::QueuedConnection);
    connect(&Theme::instance(), &Theme::changed, this, &CodeEditor::fit);
    fit();
}

QString CodeEditor::code() const {
    return document()->toRawText().replace(QChar::ParagraphSeparator, '\n').replace(QChar::LineSeparator, '\n');
}

void CodeEditor::showCode(const QString& text) {
    if (text == m_known)
        return;
    const int position = textCursor().position();
    const int scrolled = verticalScrollBar()->value();
    {
        const QSignalBlocker quiet(this);
        setPlainText(text);
        m_known = code();
    }
    QTextCursor cursor = textCursor();
    cursor.setPosition(std::min(position, static_cast<int>(m_known.size())));
    setTextCursor(cursor);
    verticalScrollBar()->setValue(scrolled);
}

void CodeEditor::goToLine(int line) {
    if (const QTextBlock block = document()->findBlockByNumber(line - 1); block.isValid()) {
        setTextCursor(QTextCursor(block));
        centerCursor();
    }
}

QString CodeEditor::textBeforeCursor() const {
    return m_known.left(textCursor().position());
}

void CodeEditor::fit() {
    setFont(codeFont());
    if (m_form == Form::Page) {
        const int width = fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 99))) + px(12);
        setViewportMargins(width, 0, 0, 0);
        m_margin->setGeometry(contentsRect().left(), contentsRect().top(), width, contentsRect().height());
        return;
    }
    constexpr int mostLines = 12;
    const int lines = std::clamp(static_cast<int>(document()->size().height()), 1, mostLines);
    setVerticalScrollBarPolicy(lines == mostLines ? Qt::ScrollBarAsNeeded : Qt::ScrollBarAlwaysOff);
    setFixedHeight(lines * (fontMetrics().lineSpacing() + 1) + 15);
}

void CodeEditor::paintLineNumbers() {
    QPainter painter(m_margin);
    painter.setFont(font());
    painter.setPen(colours().faint);
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const QRectF area = blockBoundingGeometry(block).translated(contentOffset());
        if (area.top() > height())
            break;
        painter.drawText(QRectF(0, area.top(), m_margin->width() - px(8), area.height()), Qt::AlignRight,
                         QString::number(block.blockNumber() + 1));
    }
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
        const QString indent = QRegularExpression(R"(^\s*)").match(line).captured();
        return insertPlainText("\n" + indent + (line.trimmed().endsWith(':') ? "    " : ""));
    }
    if (key == Qt::Key_Tab && m_form == Form::Page)
        return insertPlainText("    ");
    QPlainTextEdit::keyPressEvent(event);
    if (!event->text().isEmpty() && (isCompleting || event->text().front().isPrint()))
        complete(false);
    else if (key == Qt::Key_Left || key == Qt::Key_Right)
        m_completer->popup()->hide();
}

void CodeEditor::complete(bool wasAsked) {
    const QString before = textBeforeCursor();
    const Completions found = completionsFor(before, m_known);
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
