#include "core/base/text.h"
#include "core/inspect/auditing/findings.h"

#include <algorithm>

namespace shapescope::auditing {
namespace {

/// The records of one kind of finding, each once however often a split repeats it.
class Suspects {
public:
    Suspects(Ledger& ledger, AuditFinding::Kind kind) : m_ledger(ledger), m_kind(kind) {}

    void add(ItemRef ref, std::string note = {}) {
        const Item& item = m_ledger[ref];
        if (!item.ownsRecord || m_seen.emplace(ref.split, item.source, item.record).second)
            m_groups.push_back({{{m_ledger.list(ref), std::move(note)}}});
    }
    void report(std::string_view singular, std::string_view plural = {}) {
        std::string title = counted(std::ssize(m_groups), singular, plural);
        reportAs(std::move(title));
    }
    void reportAs(std::string title) { m_ledger.add(m_kind, std::move(title), std::move(m_groups)); }

private:
    Ledger& m_ledger;
    AuditFinding::Kind m_kind;
    std::vector<RecordGroup> m_groups;
    std::set<std::tuple<int, int, Index>> m_seen;
};

template <typename Measure>
double medianOver(const Reading& reading, Measure measure) {
    std::vector<double> values;
    for (const ImageItem& image : reading.images)
        values.push_back(measure(image));
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    return values[values.size() / 2];
}

/// The text that at least that share of the images have; else empty.
std::string usualAmong(const Reading& reading, std::string (*textOf)(const ImageHeader&), double share) {
    std::map<std::string, double> counts;
    for (const ImageItem& image : reading.images)
        if (std::string text = textOf(image.header); ++counts[text] >= share * double(reading.images.size()))
            return text;
    return {};
}

void findOddImages(Ledger& ledger) {
    using enum AuditFinding::Kind;
    Suspects blank(ledger, Blank), dark(ledger, Dark), blurred(ledger, Blurred), sized(ledger, OddSize),
        moded(ledger, OddMode);
    const auto areaOf = [](const ImageItem& image) { return double(image.header.height * image.header.width); };
    for (int split = 0; split < std::ssize(ledger.readings); ++split) {
        const Reading& reading = ledger.readings[split];
        if (reading.images.empty())
            continue;
        if (const Index masks = std::ranges::count(reading.images, true, &ImageItem::isMask); masks > 0)
            ledger.audit.remarks.push_back(fmt::format("{}: {} taken for masks, and not judged as pictures",
                                                       reading.target.name,
                                                       counted(masks, "grey file is", "grey files are")));
        const Levels levels = levelsOf(reading);
        const auto sharpness = float(medianOver(reading, [](const ImageItem& one) { return one.exposure.sharpness; }));
        const double area = medianOver(reading, areaOf);
        const std::string size = usualAmong(reading, sizeText, 0.9), mode = usualAmong(reading, modeText, 0.8);
        for (const ImageItem& image : reading.images) {
            const ItemRef ref{split, image.item};
            if (image.isMask)
                continue;
            if (levels.isBlank(image.exposure))
                blank.add(ref, levels.range() > 0 && levels.isDark(image.exposure) ? "black" : "one colour");
            else if (levels.isDark(image.exposure))
                dark.add(ref);
            else if (isBlurred(image.exposure, sharpness))
                blurred.add(ref);
            if (size.empty() ? areaOf(image) * 25 < area || areaOf(image) > area * 25 : sizeText(image.header) != size)
                sized.add(ref, sizeText(image.header) + (size.empty() ? "" : ", not " + size));
            if (!mode.empty() && modeText(image.header) != mode)
                moded.add(ref, modeText(image.header) + ", not " + mode);
        }
    }
    blank.report("blank image");
    dark.report("very dark image");
    blurred.report("blurred image");
    sized.report("image of an odd size", "images of an odd size");
    moded.report("image in an odd mode", "images in an odd mode");
}

void findRareClasses(Ledger& ledger, int split) {
    const Reading& reading = ledger.readings[split];
    const AuditedSplit& summary = ledger.audit.splits[split];
    if (summary.classes.size() < 2 || summary.role == SplitRole::Validation || summary.role == SplitRole::Test ||
        !reading.interruption.empty() || (!reading.anatomy.classNames && summary.classes.size() > 100))
        return;
    const auto& [commonest, most] = *std::ranges::max_element(summary.classes, {}, &Shares::value_type::second);
    std::map<std::string, Index> rare;
    for (const auto& [name, count] : summary.classes)
        if (count > 0 && count * 5 <= most && most >= 20)
            rare[name] = count;
    if (rare.empty())
        return;
    Suspects records(ledger, AuditFinding::Kind::RareClass);
    std::vector<int> shown(reading.classes.size());
    for (std::size_t i = 0; i < reading.items.size(); ++i)
        if (const int number = reading.items[i].classNumber;
            shown[number] < 50 && rare.contains(reading.classes[number]))
            records.add({split, i}), ++shown[number];
    const auto& [rarest, least] = *std::ranges::min_element(rare, {}, &decltype(rare)::value_type::second);
    records.reportAs(fmt::format("{} in {}: {} has {}, and {} has {}",
                                 counted(std::ssize(rare), "rare class", "rare classes"), summary.name, excerpt(rarest),
                                 grouped(least), excerpt(commonest), grouped(most)));
}

} // namespace

Levels levelsOf(const Reading& reading) {
    std::vector<const Exposure*> exposures;
    for (const ImageItem& image : reading.images)
        exposures.push_back(&image.exposure);
    return Levels::of(exposures);
}

void findFlaws(Ledger& ledger) {
    std::vector<RecordGroup> unreadable;
    std::set<std::pair<std::uint64_t, PlaceKey>> listed;
    Suspects nonFinite(ledger, AuditFinding::Kind::NonFinite);
    for (int split = 0; split < std::ssize(ledger.readings); ++split) {
        const Reading& reading = ledger.readings[split];
        // Splits that are cut from one dataset all meet its failures.
        for (const FailedRecord& failed : reading.failures)
            if (!failed.place || listed.emplace(reading.target.file.revision(), keyOf(*failed.place)).second)
                unreadable.push_back({{{ledger.list(split, failed), failed.message}}});
        for (std::size_t i = 0; i < reading.items.size(); ++i)
            if (!reading.items[i].isFinite)
                nonFinite.add({split, i});
        findRareClasses(ledger, split);
    }
    std::ranges::stable_sort(unreadable, {}, [&](const RecordGroup& group) {
        const AuditRecord& record = ledger.audit.records[group.members[0].record];
        return std::tie(record.split, record.place.file, record.place.index);
    });
    const std::string title = counted(std::ssize(unreadable), "unreadable record");
    ledger.add(AuditFinding::Kind::Unreadable, title, std::move(unreadable));
    nonFinite.report("record with NaN or infinity", "records with NaN or infinity");
    findOddImages(ledger);
}

} // namespace shapescope::auditing
