#include "ui/look/text.h"

#include "core/base/text.h"
#include "ui/look/theme.h"

#include <QFile>
#include <QRegularExpression>

namespace shapescope::ui {
namespace {

QString inCodeFont(const QString& html) {
    return QString("<span style=\"font-family:'%1'; font-size:%2px; white-space:pre-wrap\">")
               .arg(codeFont().families().join("','"))
               .arg(px(12)) +
           html + "</span>";
}

QString withUnknownsMarked(QString shape) {
    return inCodeFont(shape.replace(" ", "&nbsp;").replace("?", unknownHtml()));
}

// Each match becomes the HTML that `htmlOf` gives for it, and the text between the matches is escaped.
QString withMatchesAsHtml(const QString& text, const QRegularExpression& pattern,
                          QString (*htmlOf)(const QRegularExpressionMatch&)) {
    QString html;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& match : pattern.globalMatch(text)) {
        html += text.mid(done, match.capturedStart() - done).toHtmlEscaped() + htmlOf(match);
        done = match.capturedEnd();
    }
    return html + text.mid(done).toHtmlEscaped();
}

} // namespace

QString resourceText(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

QString number(Index value) {
    return qs(grouped(value));
}

QString amount(Index value, std::string_view singular, std::string_view plural) {
    return qs(counted(value, singular, plural));
}

QString duration(double seconds) {
    if (seconds >= 1)
        return QString::number(seconds, 'f', 1) + " s";
    return QString::number(seconds * 1000, 'f', seconds < 0.01 ? 1 : 0) + " ms";
}

QString labelText(Index label, const ClassNames& names) {
    const bool named = names && label >= 0 && label < std::ssize(*names);
    return QString::number(label) + (named ? " " + qs((*names)[label]) : "");
}

QString dtypeText(const TensorSpec& type) {
    if (type.kind == TensorKind::Dataset)
        return "dataset";
    if (!type.holder.empty() && (type.dtype == DType::Variant || type.holder.starts_with("PIL") ||
                                 (type.rank() == 0 && type.holder != "ndarray")))
        return qs(type.holder);
    return (type.holder.empty() ? "" : qs(type.holder) + " ") + (type.isDense() ? "" : qs(nameOf(type.kind)) + " ") +
           qs(nameOf(type.dtype));
}

QString proseText(std::string_view text) {
    return qs(text).remove('`');
}

QString searchText(QString text) {
    static const QRegularExpression joints(R"(_|(?<=\w)-)");
    return text.replace(joints, " ").simplified().toLower();
}

QString plainHtml(const QString& text) {
    return "<span style=\"white-space:pre-wrap\">" + text.toHtmlEscaped() + "</span>";
}

QString colouredHtml(const QString& html, const QColor& colour) {
    return "<span style=\"color:" + colour.name() + "\">" + html + "</span>";
}

QString mutedHtml(const QString& html) {
    return colouredHtml(html, colours().muted);
}

QString codeHtml(const QString& text) {
    // Rich text cannot turn ligatures off, but none forms across two formats. So every second sign in a row gets a
    // format of its own that looks the same.
    static const QRegularExpression pair("([[:punct:]])([[:punct:]])");
    return inCodeFont(withMatchesAsHtml(text, pair, [](const QRegularExpressionMatch& match) -> QString {
        return match.captured(1).toHtmlEscaped() + "<span style=\"word-spacing:0px\">" +
               match.captured(2).toHtmlEscaped() + "</span>";
    }));
}

QString proseHtml(const QString& text) {
    static const QRegularExpression special(R"(`([^`]+)`|(?<![\w\]])\[(?:[\d?]+(?:, [\d?]+)*)?\]|\n\n|\n)");
    return withMatchesAsHtml(text, special, [](const QRegularExpressionMatch& match) -> QString {
        if (match.captured().startsWith('\n'))
            return match.capturedLength() == 1 ? " " : "<br><br>";
        return match.hasCaptured(1) ? codeHtml(match.captured(1)) : withUnknownsMarked(match.captured());
    });
}

QString unknownHtml(const QString& link, bool marked) {
    const QString style = QString("font-weight:700; text-decoration:none; background-color:%1; color:%2")
                              .arg((marked ? colours().warning : colours().unknown).name(),
                                   (marked ? colours().surface : colours().unknownText).name());
    const QString body = "&#8239;?&#8239;";
    return link.isEmpty() ? QString("<span style=\"%1\">%2</span>").arg(style, body)
                          : QString("<a href=\"%1\" style=\"%2\">%3</a>").arg(link, style, body);
}

QString shapeHtml(const ShapeSpec& shape) {
    return withUnknownsMarked(qs(shape.text()));
}

} // namespace shapescope::ui
