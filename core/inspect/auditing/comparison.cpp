#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/inspect/auditing/findings.h"

#include <algorithm>

// A difference is marked if it is large enough to matter, and larger than samples of those sizes give by chance.

namespace shapescope::auditing {
namespace {

constexpr std::size_t mostColumnsShown = 4;
constexpr std::size_t mostSharesShown = 12;

/// The greatest gap between two cumulative distributions, at the edges that their histograms share.
double histogramDistance(const ColumnStatistics& first, const ColumnStatistics& second) {
    const double width = std::max(first.binWidth, second.binWidth);
    std::map<double, double> surplus;
    for (const ColumnStatistics* column : {&first, &second})
        for (std::size_t i = 0; i < column->bins.size(); ++i)
            surplus[std::floor((column->binStart + double(i) * column->binWidth) / width)] +=
                double(column->bins[i]) / double(column->count) * (column == &first ? 1 : -1);
    double sum = 0, most = 0;
    for (const auto& entry : surplus)
        most = std::max(most, std::abs(sum += entry.second));
    return most;
}

std::string percentText(double share) {
    return fmt::format("{:.{}f}%", share * 100, share > 0 && share < 0.1 ? 1 : 0);
}

class Comparer {
public:
    Comparer(const AuditedSplit& training, const AuditedSplit& heldOut)
        : m_training(training), m_heldOut(heldOut),
          m_chance(std::sqrt(1 / double(training.count) + 1 / double(heldOut.count))) {}

    std::vector<SplitComparison::Row> rows() && {
        m_rows.push_back({"examples", grouped(m_training.count), grouped(m_heldOut.count)});
        std::set<const ComponentStatistics*> matched;
        for (const ComponentStatistics& component : m_training.components) {
            if (const ComponentStatistics* other = counterpartOf(component)) {
                matched.insert(other);
                addComponent(component, *other);
            } else {
                m_rows.push_back({component.name, typeText(component), "missing", true});
            }
        }
        for (const ComponentStatistics& other : m_heldOut.components)
            if (!matched.contains(&other))
                m_rows.push_back({other.name, "missing", typeText(other), true});
        if (!m_training.classes.empty() && !m_heldOut.classes.empty())
            addShares("class", m_training.classes, m_heldOut.classes, true);
        return std::move(m_rows);
    }

private:
    static std::string typeText(const ComponentStatistics& component) {
        return fmt::format("{} {}", nameOf(component.dtype), component.shape);
    }

    const ComponentStatistics* counterpartOf(const ComponentStatistics& component) const {
        const std::vector<ComponentStatistics>& others = m_heldOut.components;
        auto found = std::ranges::find(others, component.path, &ComponentStatistics::path);
        if (found == others.end())
            found = std::ranges::find(others, component.name, &ComponentStatistics::name);
        return found != others.end() ? &*found : nullptr;
    }

    void addComponent(const ComponentStatistics& first, const ComponentStatistics& second) {
        // A size that varies in one split may happen not to in a small other one.
        const bool shapesDiffer = first.shape != second.shape && first.shape.find('?') == std::string::npos;
        m_rows.push_back({"dtype and shape of " + first.name, typeText(first), typeText(second),
                          first.dtype != second.dtype || shapesDiffer});
        if (first.isLabel && !m_training.classes.empty())
            return;
        if (!first.texts.empty() && !second.texts.empty() && std::ssize(first.texts) * 5 <= m_training.count)
            addShares(first.name, first.texts, second.texts, false);
        if (first.columns.empty() || first.columns.size() != second.columns.size())
            return;
        const auto anyColumn = [&](const auto& differ) {
            return !std::ranges::equal(first.columns, second.columns, [&](const auto& one, const auto& other) {
                return one.count == 0 || other.count == 0 || !differ(one, other);
            });
        };
        // The more columns there are, the further chance takes one of them.
        const double chance = m_chance * std::sqrt(14 + 2 * std::log(double(first.columns.size())));
        const auto [low, high] = rangeOf(first);
        const auto [otherLow, otherHigh] = rangeOf(second);
        const double spread = spreadOf(first), otherSpread = spreadOf(second);
        const bool isWider = otherHigh - otherLow > 4 * (high - low) && otherSpread > 4 * spread;
        const bool isNarrower = high - low > 4 * (otherHigh - otherLow) && spread > 4 * otherSpread;
        const bool meansDiffer = anyColumn([&](const ColumnStatistics& one, const ColumnStatistics& other) {
            return std::abs(one.mean - other.mean) >
                   std::max(one.deviation, other.deviation) * (0.2 + chance) + std::abs(one.mean) * 1e-6;
        });
        double distance = 0;
        anyColumn([&](const ColumnStatistics& one, const ColumnStatistics& other) {
            distance = std::max(distance, histogramDistance(one, other));
            return false;
        });
        const bool isShifted = distance > 0.1 + chance / 2;
        // A rare value, which one split may lack by chance, changes the range too, but not the bulk of the data.
        const bool rangesDiffer = (isWider || isNarrower || otherLow > high || otherHigh < low) &&
                                  (isShifted || (first.isImage && (isWider || isNarrower)));
        m_rows.push_back({"range of " + first.name, figureText(low) + " to " + figureText(high),
                          figureText(otherLow) + " to " + figureText(otherHigh), rangesDiffer});
        m_rows.push_back({"mean of " + first.name, listText(first, &ColumnStatistics::mean),
                          listText(second, &ColumnStatistics::mean), meansDiffer});
        m_rows.push_back({"deviation of " + first.name, listText(first, &ColumnStatistics::deviation),
                          listText(second, &ColumnStatistics::deviation),
                          (isShifted || rangesDiffer) && (spread > 2 * otherSpread || otherSpread > 2 * spread)});
        m_rows.push_back({"distribution of " + first.name, "", percentText(distance) + " apart", isShifted});
    }

    static std::pair<double, double> rangeOf(const ComponentStatistics& component) {
        std::pair<double, double> range(NAN, NAN);
        for (const ColumnStatistics& column : component.columns)
            range = {std::fmin(range.first, column.least), std::fmax(range.second, column.most)};
        return range;
    }

    static double spreadOf(const ComponentStatistics& component) {
        double most = 0;
        for (const ColumnStatistics& column : component.columns)
            most = std::fmax(most, column.deviation);
        return most;
    }

    static std::string listText(const ComponentStatistics& component, double ColumnStatistics::*figure) {
        std::vector<std::string> figures;
        for (std::size_t i = 0; i < std::min(component.columns.size(), mostColumnsShown + 1); ++i)
            figures.push_back(i < mostColumnsShown ? figureText(component.columns[i].*figure) : "…");
        return joined(figures);
    }

    void addShares(const std::string& of, const Shares& first, const Shares& second, bool areClasses) {
        std::map<std::string, std::pair<Index, Index>> counts;
        std::vector<std::string> names;
        for (const Shares* shares : {&first, &second}) {
            for (const auto& [name, count] : *shares) {
                if (!counts.contains(name))
                    names.push_back(name);
                (shares == &first ? counts[name].first : counts[name].second) = count;
            }
        }
        const double chance = m_chance * std::sqrt(9 + 2 * std::log(double(names.size())));
        std::size_t shown = 0;
        std::vector<std::string> untrained;
        for (const std::string& name : names) {
            const auto [count, otherCount] = counts[name];
            const double share = double(count) / double(m_training.count);
            const double otherShare = double(otherCount) / double(m_heldOut.count);
            const double pooled = double(count + otherCount) / double(m_training.count + m_heldOut.count);
            if (areClasses && count == 0 && otherCount > 0)
                untrained.push_back(name);
            const bool differs =
                std::abs(share - otherShare) > std::max(pooled / 5, chance * std::sqrt(pooled * (1 - pooled)));
            if ((differs || (areClasses && names.size() <= mostSharesShown)) && shown++ < mostSharesShown)
                m_rows.push_back({fmt::format("share of {} {}", of, excerpt(name)), percentText(share),
                                  percentText(otherShare), differs});
        }
        if (!untrained.empty())
            m_rows.push_back({"classes that are not trained on", "", namesText(untrained), true});
        if (shown == 0 && untrained.empty() && areClasses)
            m_rows.push_back({"class shares", counted(std::ssize(first), "class", "classes"), "alike"});
        else if (shown > mostSharesShown)
            m_rows.push_back({"shares of " + of, "", grouped(Index(shown - mostSharesShown)) + " more differ", true});
    }

    const AuditedSplit& m_training;
    const AuditedSplit& m_heldOut;
    /// The standard error of the difference of two means, for a deviation of 1.
    double m_chance;
    std::vector<SplitComparison::Row> m_rows;
};

} // namespace

void compareNumbering(const ClassNames& training, const ClassNames& heldOut, SplitComparison& comparison) {
    if (!training || !heldOut)
        return;
    if (const auto [one, other] = std::ranges::mismatch(*training, *heldOut);
        one != training->end() && other != heldOut->end())
        comparison.rows.push_back({fmt::format("class of the label {}", one - training->begin()), *one, *other, true});
}

SplitComparison comparisonOf(const std::vector<AuditedSplit>& splits, int training, int heldOut) {
    return {training, heldOut, Comparer(splits[training], splits[heldOut]).rows()};
}

} // namespace shapescope::auditing
