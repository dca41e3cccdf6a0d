#include "ui/look/metrics.h"

#include <QFontMetrics>
#include <QRegularExpression>
#include <QTextLayout>

namespace shapescope::ui {
namespace {

constexpr QChar mayBreak(0x200b);

} // namespace

int widthOf(const QString& text, const QFont& font) {
    return cachedMeasure(text, font, {}, [&] { return QFontMetrics(font).horizontalAdvance(text); });
}

QString elided(const QString& text, const QFont& font, int width) {
    return cachedMeasure(text, font, {width},
                         [&] { return QFontMetrics(font).elidedText(text, Qt::ElideRight, width + 1); });
}

QString breakableCode(QString text) {
    static const QRegularExpression joint(R"((?<=[(.])(?=[A-Za-z_]))");
    return text.replace(joint, mayBreak);
}

QStringList wrapped(QString text, const QFont& font, int width, int mostLines) {
    text = breakableCode(text);
    // No line breaks within a short shape.
    static const QRegularExpression shape(R"(\[[\d?, ]{1,20}\])");
    for (const QRegularExpressionMatch& match : shape.globalMatch(QString(text)))
        text.replace(match.capturedStart(), match.capturedLength(), match.captured().replace(' ', QChar::Nbsp));
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    QTextLayout layout(text, font);
    layout.setTextOption(option);
    layout.beginLayout();
    QStringList lines;
    while (!text.isEmpty() && lines.size() < mostLines) {
        QTextLine line = layout.createLine();
        if (!line.isValid())
            break;
        line.setLineWidth(width);
        lines << (lines.size() + 1 < mostLines ? text.mid(line.textStart(), line.textLength())
                                               : elided(text.mid(line.textStart()), font, width));
    }
    layout.endLayout();
    return lines.replaceInStrings(mayBreak, QString()).replaceInStrings(QString(QChar::Nbsp), QString(" "));
}

} // namespace shapescope::ui
