#include "ui/editor/diff_text.h"

#include "core/inspect/code_view.h"
#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QFileInfo>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr qsizetype longestDiffLine = 1000;

QString tinted(const QColor& colour, float share) {
    const QColor ground = colours().surface;
    return QColor::fromRgbF(std::lerp(ground.redF(), colour.redF(), share),
                            std::lerp(ground.greenF(), colour.greenF(), share),
                            std::lerp(ground.blueF(), colour.blueF(), share))
        .name();
}

QString shownLine(const ChangedLine& line) {
    const QString text = qs(editorText(line.text)).remove('\n').replace('\t', "    ");
    return text.size() > longestDiffLine ? text.left(longestDiffLine) + "…" : text;
}

/// The line that takes its place, or whose place it takes; null unless as many lines come as go.
const ChangedLine* counterpartOf(const std::vector<ChangedLine>& lines, Index position) {
    const auto isKept = [](const ChangedLine& line) { return line.kind == ChangedLine::Kind::Kept; };
    const auto here = lines.begin() + position;
    const auto first = std::find_if(std::make_reverse_iterator(here), lines.rend(), isKept).base();
    const auto last = std::find_if(here, lines.end(), isKept);
    const Index removed = std::ranges::count(first, last, ChangedLine::Kind::Removed, &ChangedLine::kind);
    if (isKept(*here) || 2 * removed != last - first)
        return nullptr;
    return &*(here - first < removed ? here + removed : here - removed);
}

/// The part of `text` that `other` lacks is marked, in whole words.
QString markedAgainst(const QString& text, const QString& other, const QColor& colour) {
    const auto isInWord = [&](qsizetype i) {
        return i >= 0 && i < text.size() && (text[i].isLetterOrNumber() || text[i] == '_' || text[i].isSurrogate());
    };
    qsizetype start = std::mismatch(text.begin(), text.end(), other.begin(), other.end()).first - text.begin();
    qsizetype end =
        text.rend() - std::mismatch(text.rbegin(), text.rend() - start, other.rbegin(), other.rend() - start).first;
    while (isInWord(start - 1) && isInWord(start))
        --start;
    while (isInWord(end - 1) && isInWord(end))
        ++end;
    return codeHtml(text.left(start)) + "<span style=\"background-color:" + tinted(colour, 0.3F) + "\">" +
           codeHtml(text.mid(start, end - start)) + "</span>" + codeHtml(text.mid(end));
}

QString diffRow(const std::vector<ChangedLine>& lines, Index position) {
    const ChangedLine& line = lines[position];
    const bool isKept = line.kind == ChangedLine::Kind::Kept, isAdded = line.kind == ChangedLine::Kind::Added;
    const QColor colour = isAdded ? colours().good : colours().error;
    const ChangedLine* other = counterpartOf(lines, position);
    return (isKept ? QString("<tr>") : "<tr bgcolor=\"" + tinted(colour, 0.1F) + "\">") +
           "<td align=right style=\"padding:1px 5px; white-space:pre\">" +
           mutedHtml(codeHtml(QString::number(line.number))) + "<td style=\"padding:1px 5px 1px 0\">" +
           (isKept ? "" : "<b>" + colouredHtml(codeHtml(isAdded ? "+" : "−"), colour) + "</b>") +
           "<td width=\"100%\" style=\"padding:1px 0; white-space:pre-wrap\">" +
           (other ? markedAgainst(shownLine(line), shownLine(*other), colour) : codeHtml(shownLine(line)));
}

QString diffCaption(const QString& html) {
    return "<tr><td colspan=3 style=\"padding:2px 5px\">" + mutedHtml(html);
}

} // namespace

QString diffHtml(const std::vector<FileChanges>& changes, const std::string& usualFile, int mostLines) {
    QString rows;
    int count = 0;
    for (const FileChanges& part : changes) {
        QStringList name;
        if (part.file != usualFile)
            name << QFileInfo(qs(part.file)).fileName();
        if (part.cell > 0)
            name << QString(name.isEmpty() ? "Cell %1" : "cell %1").arg(part.cell);
        if (!name.isEmpty() && count < mostLines)
            rows += diffCaption("<b>" + plainHtml(name.join(", ")) + "</b>");
        for (const Hunk& hunk : part.hunks) {
            if (&hunk != &part.hunks.front() && hunk.lines.front().kind == ChangedLine::Kind::Kept && count < mostLines)
                rows += diffCaption("⋯");
            for (Index position = 0; position < std::ssize(hunk.lines); ++position)
                if (++count <= mostLines)
                    rows += diffRow(hunk.lines, position);
        }
    }
    if (count > mostLines)
        rows += diffCaption("and " + amount(count - mostLines, "more line"));
    return rows.isEmpty() ? rows : "<table width=\"100%\" cellspacing=0>" + rows + "</table>";
}

QString fixDiffHtml(const Subject& before, const Subject& after) {
    constexpr int mostLines = 40;
    const auto* script = std::get_if<Script>(&before);
    if (!script)
        return {};
    // Of the lines that stay, only those between two changes are shown: they tell what a moved line has passed.
    const auto isChanged = [](const ChangedLine& line) { return line.kind != ChangedLine::Kind::Kept; };
    std::vector<FileChanges> changes = changesBetween(before, after, 1);
    for (FileChanges& part : changes) {
        for (Hunk& hunk : part.hunks) {
            std::vector<ChangedLine>& lines = hunk.lines;
            lines.erase(std::find_if(lines.rbegin(), lines.rend(), isChanged).base(), lines.end());
            lines.erase(lines.begin(), std::ranges::find_if(lines, isChanged));
            for (ChangedLine& line : lines)
                line.text = breakableCode(qs(editorText(line.text))).toStdString();
        }
    }
    return diffHtml(changes, script->file, mostLines);
}

} // namespace shapescope::ui
