#include "core/inspect/audit.h"
#include "core/inspect/report_json.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace shapescope {
namespace {

using AuditJson = nlohmann::ordered_json;

/// JSON has no numbers for these.
AuditJson figureJson(double value) {
    return std::isfinite(value) ? AuditJson(value)
                                : AuditJson(std::isnan(value) ? "NaN"
                                            : value > 0       ? "Infinity"
                                                              : "-Infinity");
}

AuditJson sharesJson(const Shares& shares) {
    AuditJson list = AuditJson::array();
    for (const auto& [name, count] : shares)
        list.push_back({{"name", name}, {"count", count}});
    return list;
}

AuditJson statisticsJson(const AuditedSplit& split, const ComponentStatistics& component) {
    AuditJson object{{"split", split.name},
                     {"path", component.path},
                     {"name", component.name},
                     {"count", split.count},
                     {"dtype", nameOf(component.dtype)}};
    for (const char* key : {"mean", "std", "min", "max", "finite", "nan", "infinite", "histograms"})
        object[key] = AuditJson::array();
    for (const ColumnStatistics& column : component.columns) {
        object["mean"].push_back(figureJson(column.mean));
        object["std"].push_back(figureJson(column.deviation));
        object["min"].push_back(figureJson(column.least));
        object["max"].push_back(figureJson(column.most));
        object["finite"].push_back(column.count);
        object["nan"].push_back(column.nanCount);
        object["infinite"].push_back(column.infinityCount);
        object["histograms"].push_back(
            {{"start", column.binStart}, {"width", column.binWidth}, {"counts", column.bins}});
    }
    if (!component.texts.empty())
        object["texts"] = sharesJson(component.texts);
    return object;
}

AuditJson groupsJson(const Audit& audit, const std::vector<RecordGroup>& groups) {
    AuditJson list = AuditJson::array();
    for (const RecordGroup& group : groups) {
        AuditJson& object = list.emplace_back(AuditJson::object());
        if (group.members.size() > 1)
            object["exact"] = group.isExact;
        for (const ListedRecord& member : group.members) {
            const AuditRecord& record = audit.records[member.record];
            const RecordPlace& place = record.place;
            AuditJson entry{{"split", audit.splits[record.split].name}, {"file", place.file}};
            if (place.unit != RecordPlace::Unit::File && place.index >= 0)
                entry["index"] = place.index;
            entry["text"] = record.text();
            if (!record.label.empty())
                entry["label"] = record.label;
            if (!member.note.empty())
                entry["note"] = member.note;
            object["records"].push_back(std::move(entry));
        }
    }
    return list;
}

} // namespace

std::string auditJson(const Audit& audit, const Report& report) {
    const AuditJson roles{nullptr, "training", "validation", "test"};
    AuditJson object = AuditJson::parse(reportJson(report));
    for (const char* key : {"splits", "statistics", "findings", "comparisons"})
        object[key] = AuditJson::array();
    for (const AuditedSplit& split : audit.splits) {
        object["splits"].push_back({{"name", split.name},
                                    {"role", roles[static_cast<int>(split.role)]},
                                    {"stage", split.stage},
                                    {"count", split.count},
                                    {"classes", sharesJson(split.classes)},
                                    {"sizes", sharesJson(split.sizes)},
                                    {"modes", sharesJson(split.modes)}});
        for (const ComponentStatistics& component : split.components)
            object["statistics"].push_back(statisticsJson(split, component));
    }
    for (const AuditFinding& finding : audit.findings)
        object["findings"].push_back(
            {{"kind", nameOf(finding.kind)}, {"title", finding.title}, {"groups", groupsJson(audit, finding.groups)}});
    for (const SplitComparison& comparison : audit.comparisons) {
        AuditJson rows = AuditJson::array();
        for (const SplitComparison::Row& row : comparison.rows)
            rows.push_back({{"aspect", row.aspect},
                            {"training", row.training},
                            {"held_out", row.heldOut},
                            {"differs", row.differs}});
        object["comparisons"].push_back({{"training", audit.splits[comparison.training].name},
                                         {"held_out", audit.splits[comparison.heldOut].name},
                                         {"rows", std::move(rows)}});
    }
    object["duplicates"] = groupsJson(audit, audit.copies);
    object["complete"] = audit.gaps.empty();
    object["gaps"] = audit.gaps;
    object["remarks"] = audit.remarks;
    return object.dump(-1, ' ', false, AuditJson::error_handler_t::replace);
}

} // namespace shapescope
