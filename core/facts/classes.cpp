#include "core/base/utf8.h"
#include "core/facts/facts.h"

#include <algorithm>

// The order in which the classes of a dataset come.

namespace shapescope {
namespace {

constexpr Index mostRecordsRead = 20'000;

/// A whole number or a one-hot vector as text, and a path as its folder. Empty for anything else.
std::string classOf(const Tensor& value) {
    if (value.dtype() == DType::String && value.size() == 1) {
        const std::string_view text = value.stringAt();
        const std::size_t slash = text.size() < 300 ? text.rfind('/') : std::string_view::npos;
        return std::string(slash == std::string_view::npos || !isUtf8(text) ? "" : text.substr(0, slash));
    }
    if (value.rank() > 1 || value.size() > 1000)
        return {};
    const ValueRange range = ValueRange::of(value);
    const bool isClass =
        range.count > 0 && range.isWhole && (value.size() == 1 || (range.least == 0 && range.most == 1));
    return isClass ? valuesText(value, value.size()) : "";
}

/// The components that can be a class, the last one first.
std::vector<std::size_t> candidatesOf(const StageObservation* seen) {
    std::vector<std::size_t> candidates;
    for (std::size_t i = seen && seen->first.size() > 1 ? seen->first[0].components.size() : 0; i-- > 0;)
        if (!classOf(seen->first[0].components[i]).empty())
            candidates.push_back(i);
    return candidates;
}

} // namespace

bool Facts::showsClasses(const FlowStage& stage) const {
    return !candidatesOf(observationOf(stage)).empty();
}

std::vector<std::string> Facts::classesOf(const FlowStage& stage, Index records) const {
    const StageObservation* seen = observationOf(stage);
    std::vector<std::size_t> candidates = candidatesOf(seen);
    // A column of a table is a feature, and only the last can be the class.
    if (candidates.size() > 3)
        candidates.resize(1);
    std::erase_if(candidates, [&](std::size_t i) {
        return std::ranges::any_of(seen->first, [&](const Witness& element) {
            return classOf(element.components[i]) != classOf(seen->first[0].components[i]);
        });
    });
    if (candidates.empty())
        return {};
    std::vector<std::pair<RecordId, std::vector<std::string>>> rows;
    read(stage, std::min(mostRecordsRead, records), [&](const Element& element) {
        rows.emplace_back(element.lineage.record, std::vector<std::string>());
        for (const std::size_t i : candidates)
            rows.back().second.push_back(classOf(element.components[i]));
    });
    if (firstMatching(stage.lane(), OpKind::Shuffle))
        std::ranges::stable_sort(rows, {},
                                 [](const auto& row) { return std::pair(row.first.source, row.first.index); });
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        std::vector<std::string> classes;
        for (const auto& row : rows)
            classes.push_back(row.second[i]);
        if (std::ranges::adjacent_find(classes, std::not_equal_to()) != classes.end())
            return classes;
    }
    return {};
}

} // namespace shapescope
