#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/image.h"
#include "core/inspect/auditing/wording.h"
#include "core/inspect/printing/json_values.h"

#include <algorithm>

// One page with no script and no link. Whatever comes from the data passes through `asHtml`.

namespace shapescope::auditing {
namespace {

constexpr std::size_t recordsOnPage = 400;
constexpr std::size_t membersOnPage = 12;
constexpr std::size_t columnsOnPage = 64;
constexpr std::size_t sharesOnPage = 30;

constexpr std::string_view pageHead = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1b2230; --muted: #5b667a; --line: #dde2ea; --bar: #3568dd;
        --error: #c22b2b; --warning: #96590a; --soft: #fdf4e3 }
@media (prefers-color-scheme: dark) {
  :root { --paper: #171b23; --ink: #e4e8f0; --muted: #98a3b8; --line: #2a313e; --bar: #6c9cff; --error: #ff7b7b;
          --warning: #f0ad4a; --soft: #292218 }
}
body { background: var(--paper); color: var(--ink); font: 14px/1.45 Inter, system-ui, sans-serif; max-width: 1100px;
       margin: 24px auto; padding: 0 20px; overflow-wrap: anywhere }
h1 { font-size: 22px; margin-bottom: 4px } h2 { font-size: 17px; margin-top: 28px } h3 { font-size: 14px }
summary { cursor: pointer; font-weight: 600; padding: 6px 0; color: var(--warning) } .grave { color: var(--error) }
details { border-top: 1px solid var(--line) } p { margin: 4px 0 10px } .muted, th { color: var(--muted) }
table { border-collapse: collapse } th { font-weight: 500 }
td, th { text-align: left; padding: 3px 22px 3px 6px; border-bottom: 1px solid var(--line) }
.marked { background: var(--soft); color: var(--warning) } p.marked { padding: 6px 10px }
.row { display: flex; flex-wrap: wrap; gap: 10px; align-items: flex-start; margin-bottom: 12px }
.row > section { margin-right: 24px } .group { border: 1px solid var(--line); border-radius: 8px; padding: 8px; margin: 0 }
figure { margin: 0; width: 150px; font-size: 12px } figure.text { width: 310px }
img { width: 96px; height: 96px; object-fit: contain; image-rendering: pixelated; display: block; margin-bottom: 4px;
      outline: 1px solid var(--line) }
code { font: 12px "JetBrains Mono", monospace; display: block } svg { display: block; fill: var(--bar) }
</style>
)html";

std::string asHtml(std::string_view text) {
    std::string html;
    while (!text.empty()) {
        const char32_t point = takeCharacter(text);
        if (point < 128 && std::string_view("<>&\"'").find(static_cast<char>(point)) != std::string_view::npos)
            html += fmt::format("&#{};", static_cast<int>(point));
        else
            appendUtf8(html, point == invalidCharacter ? 0xFFFD : point < ' ' ? ' ' : point);
    }
    return html;
}

std::string recordHtml(const Audit& audit, const ListedRecord& member) {
    const AuditRecord& record = audit.records[member.record];
    std::vector<std::string> facts;
    for (const std::string& fact :
         {audit.splits.size() > 1 ? audit.splits[record.split].name : "", record.label, member.note})
        if (!fact.empty())
            facts.push_back(asHtml(fact));
    return fmt::format(R"(<figure{}>{}<figcaption>{}<br><span class="muted">{}</span></figcaption></figure>)",
                       record.picture ? "" : R"( class="text")",
                       record.picture ? R"(<img alt="" src="data:image/png;base64,)" +
                                            base64(encodePng(record.picture.pixels)) + R"(">)"
                                      : "<code>" + asHtml(record.values) + "</code>",
                       joined(facts, " · "), asHtml(record.text()));
}

std::string findingHtml(const Audit& audit, const AuditFinding& finding) {
    std::string html =
        fmt::format(R"(<details{}><summary{}>{}</summary><p class="muted">{}</p><div class="row">)",
                    finding.kind == AuditFinding::Kind::RareClass || finding.groups.size() > 30 ? "" : " open",
                    finding.failsStrict() ? R"( class="grave")" : "", asHtml(finding.title), asHtml(finding.advice));
    std::size_t groups = 0;
    for (std::size_t shown = 0; groups < finding.groups.size() && shown < recordsOnPage; ++groups) {
        const std::vector<ListedRecord>& members = finding.groups[groups].members;
        html += R"(<div class="row group">)";
        for (std::size_t i = 0; i < std::min(members.size(), membersOnPage); ++i, ++shown)
            html += recordHtml(audit, members[i]);
        if (members.size() > membersOnPage)
            html += "and " + grouped(Index(members.size() - membersOnPage)) + " more";
        html += "</div>\n";
    }
    html += "</div>";
    if (groups < finding.groups.size())
        html += fmt::format(R"(<p class="muted">And {} more. The CSV list has all.</p>)",
                            grouped(Index(finding.groups.size() - groups)));
    return html + "</details>\n";
}

std::string histogramSvg(const ColumnStatistics& column) {
    if (column.bins.empty())
        return {};
    const auto tallest = static_cast<double>(std::ranges::max(column.bins));
    std::string path;
    for (const Index count : column.bins)
        path += fmt::format("V{:.1f}h1", count == 0 ? 28 : 27 - 27 * static_cast<double>(count) / tallest);
    return fmt::format(R"(<svg width="192" height="28" viewBox="0 0 {} 28" preserveAspectRatio="none" role="img" )"
                       R"(aria-label="histogram"><path d="M0 28{}V28z"/></svg>)",
                       column.bins.size(), path);
}

std::string splitHtml(const AuditedSplit& split) {
    std::string html = fmt::format(R"(<h2>{}</h2><p class="muted">{} leaving stage {}</p>)", asHtml(split.name),
                                   counted(split.count, "example"), split.stage),
                rows;
    for (const ComponentStatistics& component : split.components) {
        if (component.isLabel && !split.classes.empty())
            continue;
        for (std::size_t i = 0; i < std::min(component.columns.size(), columnsOnPage); ++i) {
            const ColumnStatistics& column = component.columns[i];
            const Index odd = column.nanCount + column.infinityCount;
            rows += fmt::format("<tr><td>{}<td>{}<td>{}<td>{} to {}<td{}>{}<td>{}\n", asHtml(component.columnName(i)),
                                figureText(column.mean), figureText(column.deviation), figureText(column.least),
                                figureText(column.most), odd > 0 ? R"( class="marked")" : "", grouped(odd),
                                histogramSvg(column));
        }
        if (component.columns.size() > columnsOnPage)
            rows += fmt::format("<tr><td>and {} more\n", grouped(Index(component.columns.size() - columnsOnPage)));
    }
    if (!rows.empty())
        html += "<table><tr><th><th>Mean<th>Deviation<th>Range<th>Not finite<th>Histogram\n" + rows + "</table>";
    html += R"(<div class="row">)";
    for (const auto& [title, shares] : split.shares()) {
        const Index most = std::max<Index>(1, std::ranges::max(*shares, {}, &Shares::value_type::second).second);
        html += "<section><h3>" + asHtml(title) + "</h3><table>";
        for (const auto& [name, count] : std::span(*shares).first(std::min(shares->size(), sharesOnPage)))
            html +=
                fmt::format(R"(<tr><td>{}<td>{}<td><svg width="100" height="10"><rect width="{}" height="10"/></svg>)",
                            asHtml(name), grouped(count), (count * 100 + most - 1) / most);
        if (shares->size() > sharesOnPage)
            html += fmt::format("<tr><td>and {} more", grouped(Index(shares->size() - sharesOnPage)));
        html += "</table></section>\n";
    }
    return html + "</div>\n";
}

std::string comparisonHtml(const Audit& audit, const SplitComparison& comparison) {
    std::string html =
        fmt::format("<h2>{0} beside {1}</h2><table><tr><th><th>{0}<th>{1}<th>\n",
                    asHtml(audit.splits[comparison.training].name), asHtml(audit.splits[comparison.heldOut].name));
    for (const SplitComparison::Row& row : comparison.rows)
        html +=
            fmt::format("<tr{}><td>{}<td>{}<td>{}<td>{}\n", row.differs ? R"( class="marked")" : "", asHtml(row.aspect),
                        asHtml(row.training), asHtml(row.heldOut), row.differs ? "differs" : "");
    return html + "</table>\n";
}

} // namespace

std::string auditHtml(const Audit& audit) {
    std::string html =
        std::string(pageHead) + fmt::format("<title>Audit of {0}</title>\n<h1>Audit of {0}</h1>\n<p>{1}.</p>\n",
                                            asHtml(audit.name), asHtml(audit.verdict()));
    for (const std::string& gap : audit.gaps)
        html += R"(<p class="marked">Incomplete: )" + asHtml(gap) + ".</p>\n";
    for (const std::string& remark : audit.remarks)
        html += R"(<p class="muted">)" + asHtml(remark) + ".</p>\n";
    for (const AuditFinding& finding : audit.findings)
        html += findingHtml(audit, finding);
    for (const SplitComparison& comparison : audit.comparisons)
        html += comparisonHtml(audit, comparison);
    for (const AuditedSplit& split : audit.splits)
        html += splitHtml(split);
    return html + "</html>\n";
}

} // namespace shapescope::auditing
