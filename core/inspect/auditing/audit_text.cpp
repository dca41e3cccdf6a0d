#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/inspect/auditing/wording.h"
#include "core/inspect/printing/terminal.h"

namespace shapescope {
namespace auditing {
namespace {

constexpr std::size_t groupsPrinted = 10;
constexpr std::size_t membersPrinted = 5;
constexpr std::size_t columnsPrinted = 12;

std::string alignedRows(const std::vector<std::vector<std::string>>& rows) {
    std::vector<int> widths;
    for (const std::vector<std::string>& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], characterCount(row[i]));
    }
    std::string text;
    for (const std::vector<std::string>& row : rows) {
        std::string line = "  ";
        for (std::size_t i = 0; i < row.size(); ++i)
            line += terminal::printable(row[i]) + std::string(widths[i] - characterCount(row[i]) + 2, ' ');
        text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

std::string splitText(const AuditedSplit& split, TextStyle style) {
    std::vector<std::vector<std::string>> rows{{"", "mean", "std", "least", "most", "not finite"}}, shares;
    for (const ComponentStatistics& component : split.components) {
        if (component.isLabel && !split.classes.empty())
            continue;
        for (std::size_t i = 0; i < std::min(component.columns.size(), columnsPrinted); ++i) {
            const ColumnStatistics& column = component.columns[i];
            rows.push_back({component.columnName(i), figureText(column.mean), figureText(column.deviation),
                            figureText(column.least), figureText(column.most),
                            grouped(column.nanCount + column.infinityCount)});
        }
        if (component.columns.size() > columnsPrinted)
            rows.push_back({fmt::format("and {} more", grouped(Index(component.columns.size() - columnsPrinted)))});
    }
    for (const auto& [title, counts] : split.shares())
        shares.push_back({title + ":", sharesText(*counts, 6)});
    return terminal::painted(terminal::printable(split.name), fmt::emphasis::bold, style) +
           fmt::format(": {} leaving stage {}\n", counted(split.count, "example"), split.stage) +
           (rows.size() > 1 ? alignedRows(rows) : "") + alignedRows(shares) + "\n";
}

std::string findingText(const Audit& audit, const AuditFinding& finding, TextStyle style) {
    const auto colour = finding.failsStrict() ? fmt::terminal_color::red : fmt::terminal_color::yellow;
    std::string text = terminal::painted(terminal::printable(finding.title), fmt::emphasis::bold | fg(colour), style) +
                       fmt::format(" [{}]\n", nameOf(finding.kind));
    if (finding.kind == AuditFinding::Kind::RareClass)
        return text + "\n";
    for (std::size_t i = 0; i < std::min(finding.groups.size(), groupsPrinted); ++i) {
        const std::vector<ListedRecord>& members = finding.groups[i].members;
        for (std::size_t k = 0; k < std::min(members.size(), membersPrinted); ++k) {
            const AuditRecord& record = audit.records[members[k].record];
            std::string line = record.text();
            if (audit.splits.size() > 1)
                line = audit.splits[record.split].name + ": " + line;
            if (finding.kind == AuditFinding::Kind::Conflict && !record.label.empty())
                line += ", labelled " + record.label;
            text += (k == 0 ? "  " : "    ") +
                    terminal::printable(line + (members[k].note.empty() ? "" : " (" + members[k].note + ")")) + "\n";
        }
        if (members.size() > membersPrinted)
            text += fmt::format("    and {} more\n", grouped(Index(members.size() - membersPrinted)));
    }
    if (finding.groups.size() > groupsPrinted)
        text += fmt::format("  and {} more; --output FILE.csv lists all\n",
                            grouped(Index(finding.groups.size() - groupsPrinted)));
    return text + "\n";
}

} // namespace

std::string sharesText(const Shares& shares, std::size_t most) {
    std::vector<std::string> parts;
    for (const auto& [name, count] : std::span(shares).first(std::min(most, shares.size())))
        parts.push_back(fmt::format("{} ({})", name, grouped(count)));
    return joined(parts) +
           (shares.size() > most ? fmt::format(" and {} more", grouped(Index(shares.size() - most))) : "");
}

} // namespace auditing

std::string auditText(const Audit& audit, TextStyle style) {
    using namespace auditing;
    std::string text;
    for (const AuditedSplit& split : audit.splits)
        text += splitText(split, style);
    for (const SplitComparison& comparison : audit.comparisons) {
        const std::string &training = audit.splits[comparison.training].name,
                          &heldOut = audit.splits[comparison.heldOut].name;
        std::vector<std::vector<std::string>> rows{{"", training, heldOut}};
        for (const SplitComparison::Row& row : comparison.rows)
            if (row.differs)
                rows.push_back({row.aspect, row.training, row.heldOut});
        const std::string heading = heldOut + (rows.size() > 1 ? " differs from " : " is like ") + training;
        text += terminal::painted(terminal::printable(heading), fmt::emphasis::bold, style) + "\n" +
                (rows.size() > 1 ? alignedRows(rows) : "") + "\n";
    }
    for (const AuditFinding& finding : audit.findings)
        text += findingText(audit, finding, style);
    for (const std::string& remark : audit.remarks)
        text += "note: " + terminal::printable(remark) + "\n";
    for (const std::string& gap : audit.gaps)
        text += terminal::painted("incomplete:", fg(fmt::terminal_color::magenta), style) + " " +
                terminal::printable(gap) + "\n";
    return text + terminal::printable(audit.verdict()) + ".\n";
}

} // namespace shapescope
