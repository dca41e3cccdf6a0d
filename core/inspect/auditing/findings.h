#pragma once

#include "core/inspect/auditing/reading.h"
#include "core/inspect/auditing/trail.h"

#include <filesystem>

// From the readings of all splits to what an audit says.

namespace shapescope::auditing {

/// One example: positions among the readings, and among that one's items.
struct ItemRef {
    int split = 0;
    std::size_t item = 0;

    auto operator<=>(const ItemRef&) const = default; // NOLINT(modernize-use-nullptr): it flags the implicit `< 0`
};

/// Fills in an audit's records and findings.
class Ledger {
public:
    Ledger(const std::vector<Reading>& readings, Audit& audit, AuditTrail& trail)
        : readings(readings), audit(audit), m_trail(trail) {}

    const Item& operator[](ItemRef ref) const { return readings[ref.split].items[ref.item]; }
    /// Its position in Audit::records, to which it is added the first time.
    std::size_t list(ItemRef ref);
    std::size_t list(int split, const FailedRecord& failed);
    /// Does nothing if there is no group.
    void add(AuditFinding::Kind kind, std::string title, std::vector<RecordGroup> groups);
    const std::map<ItemRef, std::size_t>& listed() const { return m_listed; }

    const std::vector<Reading>& readings;
    Audit& audit;

private:
    AuditRecord& addRecord(int split, const std::optional<RecordPlace>& place);

    AuditTrail& m_trail;
    std::map<ItemRef, std::size_t> m_listed;
    std::filesystem::path m_workingFolder = std::filesystem::current_path();
};

AuditedSplit summaryOf(const Reading& reading);
/// What was not read. The audit has its splits and its trail.
void findGaps(const std::vector<Reading>& readings, const AuditOptions& options, Audit& audit);
/// Records that are wrong by themselves, or odd among the others of their split.
void findFlaws(Ledger& ledger);
/// Copies, and among them leaks and labels that disagree.
void findCopies(Ledger& ledger, const Cancel& cancel);
SplitComparison comparisonOf(const std::vector<AuditedSplit>& splits, int training, int heldOut);
/// A split that lacks the folder of a class gives the later classes other numbers. Either list may be null.
void compareNumbering(const ClassNames& training, const ClassNames& heldOut, SplitComparison& comparison);
/// Gives the first records of each finding their picture or their values.
void showRecords(const Ledger& ledger, const AuditOptions& options);

std::string sizeText(const ImageHeader& header);
std::string modeText(const ImageHeader& header);
/// Among the images of one split, as they leave the audited stage.
Levels levelsOf(const Reading& reading);

} // namespace shapescope::auditing
