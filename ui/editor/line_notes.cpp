#include "ui/editor/line_notes.h"

#include "ui/look/metrics.h"
#include "ui/look/theme.h"

#include <QPainter>

namespace shapescope::ui {
namespace {

struct LineNote : QTextBlockUserData {
    explicit LineNote(QString note) : text(std::move(note)) {}

    QString text;
};

QFont noteFont() {
    return codeFont(11);
}

/// From the line's top left corner; empty if it has no note.
QRectF areaOfNote(const QTextBlock& line) {
    const QTextLayout& layout = *line.layout();
    if (!line.userData() || layout.lineCount() == 0)
        return {};
    const QTextLine last = layout.lineAt(layout.lineCount() - 1);
    const double width = std::min<double>(widthOf(noteOf(line), noteFont()) + px(12), last.width());
    const double left = last.x() + last.naturalTextWidth() + px(12);
    const double right = last.x() + last.width();
    if (left + width <= right)
        return {left, last.y(), width, last.height()};
    return {right - width, last.y() + last.height(), width, last.height()};
}

} // namespace

void setNoteOf(QTextBlock line, const QString& text) {
    if (text != noteOf(line))
        line.setUserData(text.isEmpty() ? nullptr : new LineNote(text));
}

QString noteOf(const QTextBlock& line) {
    return line.userData() ? static_cast<LineNote*>(line.userData())->text : QString();
}

void paintNoteOf(const QTextBlock& line, QPainter& painter, const QPointF& origin) {
    const QRectF area = areaOfNote(line).translated(origin);
    if (area.isEmpty())
        return;
    const QFont font = noteFont();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colours().hover);
    painter.drawRoundedRect(area.adjusted(0, 1, 0, -1), px(4), px(4));
    painter.setFont(font);
    QRectF rest = area.adjusted(px(5), 0, 0, 0);
    const auto write = [&](const QString& text, const QColor& colour) {
        painter.setPen(colour);
        painter.drawText(rest, Qt::AlignVCenter, text);
        rest.setLeft(rest.left() + QFontMetricsF(font).horizontalAdvance(text));
    };
    const QStringList pieces = elided(noteOf(line), font, static_cast<int>(area.width()) - px(8)).split('?');
    for (const QString& piece : pieces) {
        if (&piece != &pieces.front())
            write("?", colours().warning);
        write(piece, colours().muted);
    }
}

QRectF NotedLayout::blockBoundingRect(const QTextBlock& line) const {
    QRectF area = QPlainTextDocumentLayout::blockBoundingRect(line);
    if (line.isValid())
        area.setHeight(std::max(area.height(), areaOfNote(line).bottom()));
    return area;
}

} // namespace shapescope::ui
