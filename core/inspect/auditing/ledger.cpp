#include "core/inspect/auditing/findings.h"

#include <algorithm>

namespace shapescope::auditing {
namespace {

std::string_view adviceOn(AuditFinding::Kind kind) {
    using enum AuditFinding::Kind;
    switch (kind) {
    case Unreadable: return "Each stops a run when it comes up, unless errors are ignored. Repair or remove them.";
    case Leak:
        return "The model is scored on what it has learnt, so it seems better than it is. Keep each in one split only.";
    case Conflict: return "At most one of the labels is right, and the model is taught both.";
    case NonFinite: return "One such value makes the loss NaN, and then every weight. Fill them in, or leave them out.";
    case Copies: return "Copies weigh more than other records, and leak if the data is split anew.";
    case Blank: return "They hold one colour, and so nothing to learn from.";
    case Dark: return "Little can be seen in them.";
    case Blurred: return "They are much less sharp than the others, as a shaken or an enlarged picture is.";
    case OddSize: return "Their size is far from that of the others, so resizing treats them differently.";
    case OddMode:
        return "They have other channels than the rest, and do not batch with them unless they are converted.";
    case RareClass: break;
    }
    return "A model can score well and never predict these classes. Weigh them more, or collect more of them.";
}

} // namespace

AuditRecord& Ledger::addRecord(int split, const std::optional<RecordPlace>& place) {
    const Reading& reading = readings[split];
    const std::string path = place ? reading.fileOf(*place).path : "";
    RecordPlace shown = path.empty() ? place.value_or(RecordPlace{.index = -1})
                                     : RecordPlace{place->stage, path, RecordPlace::Unit::File};
    if (!shown.file.empty()) {
        const std::filesystem::path full = (m_workingFolder / reading.located(shown.file)).lexically_normal();
        const std::filesystem::path within = full.lexically_relative(m_workingFolder);
        shown.file = within.empty() || *within.begin() == ".." ? full : within;
    }
    m_trail.places.push_back(place);
    m_trail.paths.push_back(path);
    return audit.records.emplace_back(AuditRecord{.split = split, .place = shown});
}

std::size_t Ledger::list(int split, const FailedRecord& failed) {
    addRecord(split, failed.place);
    return audit.records.size() - 1;
}

std::size_t Ledger::list(ItemRef ref) {
    const auto [entry, isNew] = m_listed.try_emplace(ref, audit.records.size());
    if (!isNew)
        return entry->second;
    const Reading& reading = readings[ref.split];
    const Item& item = (*this)[ref];
    const RecordPlace place = reading.placeOf(item);
    AuditRecord& record = addRecord(ref.split, item.source >= 0 ? std::optional(place) : std::nullopt);
    if (!item.ownsRecord && place.file.empty())
        record.place = {reading.target.stage, "", RecordPlace::Unit::Record, static_cast<Index>(ref.item)};
    if (!reading.classes.empty())
        record.label = reading.classes[item.classNumber];
    if (audit.splits[ref.split].isInFile && !reading.elementStarts.empty() && ref.item < reading.elementStarts.back()) {
        const auto start = std::ranges::upper_bound(reading.elementStarts, ref.item) - 1;
        record.example = {start - reading.elementStarts.begin(), static_cast<Index>(ref.item - *start)};
    }
    return entry->second;
}

void Ledger::add(AuditFinding::Kind kind, std::string title, std::vector<RecordGroup> groups) {
    if (!groups.empty())
        audit.findings.insert(std::ranges::upper_bound(audit.findings, kind, {}, &AuditFinding::kind),
                              {kind, std::move(title), std::string(adviceOn(kind)), std::move(groups)});
}

} // namespace shapescope::auditing
