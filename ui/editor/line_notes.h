#pragma once

#include <QPlainTextEdit>
#include <QTextBlock>

// A remark that stands at the end of a line and is no part of the text. It moves with its line.

namespace shapescope::ui {

/// Empty text takes it away. The layout must be told afterwards, with `requestUpdate`.
void setNoteOf(QTextBlock line, const QString& text);
QString noteOf(const QTextBlock& line);
/// `origin` is the top left corner of the line.
void paintNoteOf(const QTextBlock& line, QPainter& painter, const QPointF& origin);

/// Gives a note that does not fit after its line a row of its own.
class NotedLayout : public QPlainTextDocumentLayout {
public:
    using QPlainTextDocumentLayout::QPlainTextDocumentLayout;

    QRectF blockBoundingRect(const QTextBlock& line) const override;
};

} // namespace shapescope::ui
