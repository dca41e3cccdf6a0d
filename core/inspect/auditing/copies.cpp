#include "core/audit/digest.h"
#include "core/audit/near_copies.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/inspect/auditing/findings.h"

#include <algorithm>
#include <numeric>

namespace shapescope::auditing {
namespace {

/// Sets that are merged, each knowing which of its members are mirrored against its first.
class Partition {
public:
    explicit Partition(std::size_t count) : m_parents(count), m_isTurned(count) {
        std::iota(m_parents.begin(), m_parents.end(), 0);
    }

    std::pair<std::size_t, bool> firstOf(std::size_t member) {
        bool isTurned = false;
        for (; m_parents[member] != member; member = m_parents[member]) {
            const std::size_t parent = m_parents[member];
            m_isTurned[member] = m_isTurned[member] != m_isTurned[parent];
            m_parents[member] = m_parents[parent];
            isTurned ^= m_isTurned[member];
        }
        return {member, isTurned};
    }
    void merge(std::size_t one, std::size_t other, bool isMirrored = false) {
        const auto [first, isTurned] = firstOf(one);
        const auto [second, isAlsoTurned] = firstOf(other);
        if (first == second)
            return;
        m_parents[std::max(first, second)] = std::min(first, second);
        m_isTurned[std::max(first, second)] = (isTurned != isAlsoTurned) != isMirrored;
    }

private:
    std::vector<std::size_t> m_parents;
    std::vector<bool> m_isTurned;
};

struct Member {
    ItemRef ref;
    /// Equal for one record of one source, whichever split it is in; 0 if it is no record of its own.
    std::uint64_t identity = 0;
    const ImageItem* image = nullptr;
};

/// The examples of a pool's splits. A record that one of them repeats is there once.
std::vector<Member> membersOf(const std::vector<Reading>& readings, int pool) {
    std::vector<Member> members;
    for (int split = 0; split < std::ssize(readings); ++split) {
        const Reading& reading = readings[split];
        if (reading.target.pool != pool)
            continue;
        std::vector<std::uint64_t> sourceKeys;
        for (const RecordPlace& source : reading.sources)
            sourceKeys.push_back(
                source.unit == RecordPlace::Unit::File
                    ? digestOf(std::filesystem::path(reading.located(source.file)).lexically_normal().native())
                    : mixed(mixed(reading.target.file.revision(), source.stage), digestOf(source.file)));
        std::set<std::uint64_t> seen;
        auto image = reading.images.begin();
        for (std::size_t i = 0; i < reading.items.size(); ++i) {
            const Item& item = reading.items[i];
            const bool hasImage = image != reading.images.end() && image->item == i;
            const std::uint64_t record = item.source < 0 ? 0 : mixed(sourceKeys[item.source], item.record);
            const Member member{{split, i}, item.ownsRecord ? record : 0, hasImage ? &*image++ : nullptr};
            // Many images have an empty mask.
            if (member.image && member.image->isMask && member.image->exposure.contrast == 0)
                continue;
            if (!reading.course.repeatsRecords ||
                seen.insert(item.ownsRecord ? record : mixed(record, item.digest)).second)
                members.push_back(member);
        }
    }
    return members;
}

class PoolSearch {
public:
    PoolSearch(Ledger& ledger, int pool)
        : m_ledger(ledger), m_members(membersOf(ledger.readings, pool)), m_sets(m_members.size()) {}

    void mergeAll(const Cancel& cancel) {
        mergeEqual([&](const Member& member) { return m_ledger[member.ref].digest | 1; });
        cancel.check();
        mergeEqual([](const Member& member) { return member.identity; });
        mergeEqual([](const Member& member) { return member.image ? member.image->fileDigest : 0; });
        std::vector<Levels> levels;
        for (const Reading& reading : m_ledger.readings) {
            std::vector<const Exposure*> exposures;
            for (const ImageItem& image : reading.images)
                exposures.push_back(&image.print.exposure);
            levels.push_back(Levels::of(exposures));
        }
        std::vector<LevelledPrint> prints;
        std::vector<std::size_t> owners;
        for (std::size_t i = 0; i < m_members.size(); ++i) {
            const Member& member = m_members[i];
            if (member.image && !member.image->isMask && m_sets.firstOf(i).first == i &&
                std::isnormal(member.image->print.step) &&
                !levels[member.ref.split].isBlank(member.image->print.exposure)) {
                prints.push_back({&member.image->print, levels[member.ref.split]});
                owners.push_back(i);
            }
        }
        for (const NearPair& pair : nearCopiesAmong(prints, cancel))
            m_sets.merge(owners[pair.first], owners[pair.second], pair.isMirrored);
    }

    /// In the order of the records, however they were shuffled.
    std::vector<std::vector<std::size_t>> sets() {
        std::map<std::size_t, std::vector<std::size_t>> byFirst;
        for (std::size_t i = 0; i < m_members.size(); ++i)
            if (const std::size_t first = m_sets.firstOf(i).first; first != i)
                byFirst.try_emplace(first, 1, first).first->second.push_back(i);
        std::vector<std::vector<std::size_t>> all;
        const auto order = [&](std::size_t member) {
            const ItemRef ref = refOf(member);
            const Item& item = m_ledger[ref];
            const std::string_view file =
                item.source < 0 ? std::string_view() : m_ledger.readings[ref.split].sources[item.source].file;
            return std::tuple(ref.split, file, item.record, ref.item);
        };
        for (auto& entry : byFirst)
            std::ranges::sort(all.emplace_back(std::move(entry.second)), {}, order);
        std::ranges::sort(all, {}, [&](const std::vector<std::size_t>& set) { return order(set[0]); });
        return all;
    }

    RecordGroup groupOf(const std::vector<std::size_t>& set) {
        RecordGroup group{.isExact = true};
        const Member& first = m_members[set[0]];
        for (const std::size_t i : set) {
            const Member& member = m_members[i];
            const bool isSameRecord = member.identity != 0 && member.identity == first.identity;
            const bool isExact = isSameRecord || m_ledger[member.ref].digest == m_ledger[first.ref].digest ||
                                 (member.image && first.image && member.image->fileDigest != 0 &&
                                  member.image->fileDigest == first.image->fileDigest);
            const bool isMirrored = m_sets.firstOf(i).second != m_sets.firstOf(set[0]).second;
            group.isExact &= isExact;
            group.members.push_back({m_ledger.list(member.ref), i == set[0]    ? ""
                                                                : isSameRecord ? "the same record"
                                                                : isExact      ? "exact copy"
                                                                : isMirrored   ? "mirrored copy"
                                                                               : "near copy"});
        }
        return group;
    }

    ItemRef refOf(std::size_t member) const { return m_members[member].ref; }

private:
    /// A key of 0 is equal to none.
    void mergeEqual(const std::function<std::uint64_t(const Member&)>& keyOf) {
        std::vector<std::pair<std::uint64_t, std::size_t>> keyed;
        for (std::size_t i = 0; i < m_members.size(); ++i)
            if (const std::uint64_t key = keyOf(m_members[i]); key != 0)
                keyed.emplace_back(key, i);
        std::ranges::sort(keyed);
        for (std::size_t i = 1; i < keyed.size(); ++i)
            if (keyed[i].first == keyed[i - 1].first)
                m_sets.merge(keyed[i - 1].second, keyed[i].second);
    }

    Ledger& m_ledger;
    std::vector<Member> m_members;
    Partition m_sets;
};

bool isHeldOut(SplitRole role) {
    return role == SplitRole::Validation || role == SplitRole::Test;
}

/// Collects what the groups of copies mean.
struct CopyFindings {
    std::vector<RecordGroup> leaks, conflicts, copies;
    std::set<std::string> trainingSplits, leakingSplits;
    Index leaked = 0, exactCopies = 0, nearCopies = 0;

    void add(Ledger& ledger, PoolSearch& search, const std::vector<std::size_t>& set) {
        const RecordGroup& group = ledger.audit.copies.emplace_back(search.groupOf(set));
        std::set<std::string> training, heldOut;
        // A class cannot be compared with a label that is none, such as a blend.
        std::set<std::uint64_t> labels[2];
        std::vector<std::size_t> trained;
        for (const std::size_t member : set) {
            const ItemRef ref = search.refOf(member);
            const Reading& reading = ledger.readings[ref.split];
            if (reading.anatomy.label >= 0)
                labels[ledger[ref].labelDigest % 2].insert(ledger[ref].labelDigest);
            const auto [role, name] =
                roleOf(ledger.audit.splits[ref.split], ledger.audit.records[ledger.list(ref)].place);
            if (role != SplitRole::None)
                (isHeldOut(role) ? heldOut : training).insert(name);
            if (!isHeldOut(role))
                trained.push_back(member);
        }
        const bool isLeak = !training.empty() && !heldOut.empty();
        if (isLeak) {
            leaks.push_back(group);
            leaked += std::ssize(set) - std::ssize(trained);
            trainingSplits.merge(training);
            leakingSplits.merge(heldOut);
        }
        if (labels[0].size() > 1 || labels[1].size() > 1)
            conflicts.push_back(group);
        if (isLeak && trained.size() < 2)
            return;
        const RecordGroup& own = copies.emplace_back(isLeak ? search.groupOf(trained) : group);
        for (const ListedRecord& copy : std::span(own.members).subspan(1))
            ++(copy.note.starts_with("near") || copy.note.starts_with("mirrored") ? nearCopies : exactCopies);
    }
};

} // namespace

void findCopies(Ledger& ledger, const Cancel& cancel) {
    std::set<int> pools;
    for (const Reading& reading : ledger.readings)
        pools.insert(reading.target.pool);
    CopyFindings found;
    for (const int pool : pools) {
        PoolSearch search(ledger, pool);
        search.mergeAll(cancel);
        for (const std::vector<std::size_t>& set : search.sets()) {
            cancel.check();
            found.add(ledger, search, set);
        }
    }
    const auto namesOf = [](const std::set<std::string>& names) {
        return joined(std::vector(names.begin(), names.end()), " and ");
    };
    ledger.add(AuditFinding::Kind::Leak,
               fmt::format("{} of {} {} also in {}", counted(found.leaked, "record"), namesOf(found.leakingSplits),
                           found.leaked == 1 ? "is" : "are", namesOf(found.trainingSplits)),
               std::move(found.leaks));
    const std::string conflicts = counted(std::ssize(found.conflicts), "group") + " of copies with different labels";
    ledger.add(AuditFinding::Kind::Conflict, conflicts, std::move(found.conflicts));
    std::vector<std::string> sorts;
    if (found.exactCopies > 0)
        sorts.push_back(counted(found.exactCopies, "exact copy", "exact copies"));
    if (found.nearCopies > 0)
        sorts.push_back(counted(found.nearCopies, "near copy", "near copies"));
    ledger.add(AuditFinding::Kind::Copies, joined(sorts, " and "), std::move(found.copies));
}

} // namespace shapescope::auditing
