#include "ui/views/figures/figure_text.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <algorithm>
#include <cmath>

namespace shapescope::ui {
namespace {

QString plainNumber(double value) {
    return QString::number(value, 'g', value == std::floor(value) ? 15 : 6);
}

QString chipHtml(const QString& text) {
    return QString("<span style=\"font-size:%1px; color:%2; background-color:%3\">&nbsp;%4&nbsp;</span>")
        .arg(QString::number(px(11)), colours().muted.name(), colours().hover.name(),
             QString(text).replace(' ', "&nbsp;"));
}

struct FactList {
    const ViewLayout& layout;
    QStringList facts;

    void operator()(const figure::Picture& picture) {
        Index pixels = picture.strayPixels;
        for (const figure::ClassArea& area : picture.areas)
            pixels += area.pixels;
        if (picture.strayPixels > 0)
            facts << shareText(picture.strayPixels, pixels) + " no class";
        if (!picture.boxes.empty())
            facts << amount(std::ssize(picture.boxes), "box", "boxes");
        if (const Index empty = std::ranges::count_if(picture.boxes, &figure::Mark::isEmpty))
            facts << number(empty) + " empty";
        if (const Index outside = std::ranges::count_if(picture.boxes, &figure::Mark::isOutside) +
                                  std::ranges::count_if(picture.keypoints, &figure::Mark::isOutside))
            facts << number(outside) + " outside";
    }
    void operator()(const figure::Passage& passage) {
        facts << amount(passage.length, passage.isTokens ? "token" : "word");
        if (passage.unknownCount > 0)
            facts << number(passage.unknownCount) + " unknown";
        if (passage.cutCount > 0)
            facts << number(*passage.cutCount) + " cut off";
    }
    void operator()(const figure::Window& window) {
        if (window.steps < window.usualSteps)
            facts << number(window.steps) + " of " + amount(window.usualSteps, "step");
        for (const figure::Line& line : window.lines)
            if (line.target.size() == 1 && !layout.target.isForEachLine)
                facts << "target " + QString::number(line.target[0], 'g', 4);
    }
    void operator()(const figure::Sound& sound) {
        if (sound.samples > 0 && layout.sampleRate > 0)
            facts << QString::number(static_cast<double>(sound.samples) / layout.sampleRate, 'g', 3) + " s";
        else if (sound.samples > 0)
            facts << amount(sound.samples, "sample");
    }
    void operator()(const figure::Row&) {}
};

void addTextNotes(QStringList& notes, const ViewLayout& layout, const ViewSummary& summary, Index texts) {
    const ComponentView& view = layout.components[layout.shownAs(View::Text).front()];
    const auto cut = summary.flawCounts.find(figure::Flaw::Cut);
    if (view.lexicon)
        notes << shareText(summary.unknownCount, summary.tokenCount) + " of the tokens are unknown";
    else if (layout.type.element.components[layout.shownAs(View::Text).front()].dtype != DType::String)
        notes << "ids, since no vocabulary is known";
    if (summary.measuredCount > 0)
        notes << shareText(cut == summary.flawCounts.end() ? 0 : cut->second, summary.measuredCount) +
                     " of the texts are cut";
    else if (summary.paddingCount > 0)
        notes << shareText(summary.unpaddedCount, texts) + " of the texts fill every place";
    if (summary.paddingCount > 0)
        notes << shareText(summary.paddingCount, summary.paddingCount + summary.tokenCount) + " padding";
}

void addSeriesNotes(QStringList& notes, const ViewLayout& layout, const figure::Window& window) {
    if (layout.steps > 0)
        notes << amount(layout.steps, "step") + (window.lineCount > 1 ? " of " + amount(window.lineCount, "line") : "");
    const TargetPlace& target = layout.target;
    if (target.repeatedStep)
        notes << (target.isWithin ? "the target is in the window, at step " : "the target starts at step ") +
                     number(*target.repeatedStep);
    else if (!layout.shownAs(View::Target).empty())
        notes << (target.line >= 0 && window.lineCount > 1
                      ? "◆ is the target, beside line " + number(target.line) + ", which it is nearest to"
                      : "◆ is the target");
}

} // namespace

QString titleOf(ViewLayout::Kind kind) {
    return std::array{"Examples", "Images", "Text", "Series", "Audio", "Table"}[static_cast<int>(kind)];
}

const char* nounOf(ViewLayout::Kind kind) {
    return std::array{"example", "image", "text", "window", "clip", "row"}[static_cast<int>(kind)];
}

QString labelText(Index label, const Preview& preview) {
    const QString text = labelText(label, preview.type.classNames());
    return preview.layout && preview.layout->hasTextLabels ? text.section(' ', 1) : text;
}

QString shareText(Index part, Index whole) {
    const double percent = 100 * static_cast<double>(part) / static_cast<double>(std::max<Index>(whole, 1));
    if (part > 0 && percent < 0.1)
        return "<0.1%";
    if (part < whole && percent > 99.9)
        return ">99.9%";
    return QString::number(percent, 'f', part > 0 && part < whole && (percent < 10 || percent > 99) ? 1 : 0) + "%";
}

QString flawText(figure::Flaw flaw) {
    switch (flaw) {
    case figure::Flaw::StrayValues: return "with values that are no class";
    case figure::Flaw::EmptyBox: return "with an empty box";
    case figure::Flaw::Outside: return "with marks outside";
    case figure::Flaw::Cut: return "cut";
    case figure::Flaw::NoText: return "empty";
    case figure::Flaw::ShortWindow: return "short";
    case figure::Flaw::TargetInWindow: return "with the target in the window";
    case figure::Flaw::NotFinite: return "with NaN or infinity";
    case figure::Flaw::Silent: return "silent";
    case figure::Flaw::Clipped: break;
    }
    return "clipped";
}

QStringList factsOf(const Figure& figure, const ViewLayout& layout) {
    FactList list{layout};
    for (const figure::Panel& panel : figure.panels)
        std::visit(list, panel);
    for (const figure::Flaw flaw : {figure::Flaw::NotFinite, figure::Flaw::Silent, figure::Flaw::Clipped})
        if (figure.flaws.contains(flaw))
            list.facts.prepend(flawText(flaw).remove("with "));
    return list.facts;
}

QStringList notesOn(const Preview& preview) {
    const ViewLayout& layout = *preview.layout;
    const Figure* first = preview.thumbnails.empty() ? nullptr : preview.thumbnails[0].figure.get();
    QStringList notes;
    for (const ComponentView& one : layout.components)
        if (one.view == View::Boxes || one.view == View::Keypoints)
            notes << qs(nameOf(one.view)) + (one.isConventionChosen ? " are " : " are assumed to be ") +
                         qs(ViewChoice{one.view, one.convention}.conventionText());
    if (const auto images = layout.shownAs(View::Image); images.size() > 1) {
        QStringList names;
        for (const int i : images)
            names << qs(layout.components[i].name);
        notes << names.join(" beside ");
    }
    if (first && first->first<figure::Passage>())
        addTextNotes(notes, layout, *preview.summary, std::ssize(preview.thumbnails));
    if (const auto* window = first ? first->first<figure::Window>() : nullptr)
        addSeriesNotes(notes, layout, *window);
    if (layout.kind == ViewLayout::Kind::Audio)
        notes << (layout.sampleRate > 0 ? number(layout.sampleRate) + " samples a second; " : "") +
                     "time goes to the right, and frequency up";
    if (layout.columnsLeftOut > 0)
        notes << amount(layout.columnsLeftOut, "more column") + " under Values";
    if (!preview.remark.empty())
        notes << qs(preview.remark);
    return notes;
}

QString passageHtml(const figure::Passage& passage, std::size_t limit) {
    const std::string_view text = passage.text;
    const std::size_t end = text.size() <= limit ? text.size() : std::min(text.find(' ', limit), text.size());
    const auto part = [&](std::size_t from, std::size_t to) {
        return qs(text.substr(std::min(from, end), std::min(to, end) - std::min(from, end))).toHtmlEscaped();
    };
    const auto styled = [](const QString& html, const char* line, const QColor& ink, const QString& more = {}) {
        return html.isEmpty()
                   ? html
                   : QString("<span style=\"text-decoration:%1; color:%2; %3\">").arg(line, ink.name(), more) + html +
                         "</span>";
    };
    const auto padding = [](Index count) { return chipHtml(number(count) + " × padding"); };
    QString html = passage.paddingBefore > 0 ? padding(passage.paddingBefore) + " " : "";
    html += styled(part(0, passage.kept.begin), "line-through", colours().muted);
    std::size_t done = passage.kept.begin;
    for (const figure::Passage::Range& word : passage.unknown) {
        html += part(done, word.begin) + styled(part(word.begin, word.end), "underline", colours().unknownText,
                                                "background-color:" + colours().unknown.name());
        done = word.end;
    }
    html += part(done, passage.kept.end);
    if (passage.kept.end < end)
        html += " " + chipHtml("cut") + " " +
                styled(part(passage.kept.end, end).trimmed(), "line-through", colours().muted);
    if (end < text.size())
        return html + " …";
    if (passage.paddingAfter > 0)
        html += " " + padding(passage.paddingAfter);
    return html.isEmpty() ? chipHtml("empty") : html;
}

QString cellText(const figure::Cell& cell, const ViewLayout& layout, int column) {
    const TensorSpec& type = layout.type.element.components[layout.columns[column].component];
    if (cell.text)
        return qs(*cell.text);
    if (type.classNames && std::abs(cell.number) < 1e9)
        return labelText(static_cast<Index>(cell.number), type.classNames);
    return type.dtype == DType::Bool ? (cell.number != 0 ? "True" : "False") : plainNumber(cell.number);
}

QString rowText(const figure::Row& row, const ViewLayout& layout) {
    QStringList cells;
    for (int i = 0; i < std::ssize(row.cells); ++i)
        cells << (row.cells.size() > 1 ? qs(layout.columns[i].name) + " " : "") + cellText(row.cells[i], layout, i);
    return cells.join(" · ");
}

} // namespace shapescope::ui
