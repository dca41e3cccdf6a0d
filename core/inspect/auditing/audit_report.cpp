#include "core/inspect/audit_report.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace shapescope {

std::string ComponentStatistics::columnName(std::size_t column) const {
    return columns.size() == 1 ? name : fmt::format("{}, {} {}", name, isImage ? "channel" : "column", column);
}

std::vector<std::pair<std::string, const Shares*>> AuditedSplit::shares() const {
    std::vector<std::pair<std::string, const Shares*>> all{{"classes", &classes}, {"sizes", &sizes}, {"modes", &modes}};
    for (const ComponentStatistics& component : components)
        if (!(component.isLabel && !classes.empty()) && std::ssize(component.texts) * 2 <= count)
            all.emplace_back(component.name, &component.texts);
    std::erase_if(all, [](const auto& entry) { return entry.second->empty(); });
    return all;
}

std::string AuditRecord::text() const {
    return place.unit == RecordPlace::Unit::File ? place.file : place.index < 0 ? "an element" : place.text();
}

std::string_view nameOf(AuditFinding::Kind kind) {
    constexpr std::string_view names[] = {"unreadable", "leak",    "label-conflict", "non-finite", "copies",    "blank",
                                          "dark",       "blurred", "odd-size",       "odd-mode",   "rare-class"};
    return names[static_cast<int>(kind)];
}

bool Audit::passesStrict() const {
    return !hasFailed && gaps.empty() && std::ranges::none_of(findings, &AuditFinding::failsStrict);
}

const AuditFinding* Audit::finding(AuditFinding::Kind kind) const {
    const auto found = std::ranges::find(findings, kind, &AuditFinding::kind);
    return found != findings.end() ? &*found : nullptr;
}

std::string Audit::verdict() const {
    Index examples = 0, differences = 0;
    std::vector<std::string> names, outcomes;
    for (const AuditedSplit& split : splits) {
        examples += split.count;
        names.push_back(split.name);
    }
    for (const SplitComparison& comparison : comparisons)
        differences += std::ranges::count(comparison.rows, true, &SplitComparison::Row::differs);
    if (!findings.empty())
        outcomes.push_back(counted(std::ssize(findings), "finding"));
    if (differences > 0)
        outcomes.push_back(counted(differences, "difference") + " between splits");
    const std::string extent = counted(examples, "example") + (names.size() > 1 ? " of " + joined(names) : "");
    if (!gaps.empty())
        return examples == 0 ? "The audit is incomplete: nothing could be read"
                             : fmt::format("The audit is incomplete: {} in the {} that it read",
                                           outcomes.empty() ? "no finding" : joined(outcomes, " and "), extent);
    return outcomes.empty() ? fmt::format("No finding in all {}", extent)
                            : fmt::format("{} in {}", joined(outcomes, " and "), extent);
}

std::string figureText(double value) {
    if (std::isnan(value))
        return "none";
    return std::abs(value) >= 1e4 && std::abs(value) < 1e12 ? fmt::format("{:.0f}", value)
                                                            : fmt::format("{:.4g}", value);
}

} // namespace shapescope
