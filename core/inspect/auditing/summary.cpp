#include "core/base/text.h"
#include "core/inspect/auditing/findings.h"

#include <algorithm>

namespace shapescope::auditing {
namespace {

template <typename Counts>
Shares commonestFirst(const Counts& counts) {
    Shares shares(counts.begin(), counts.end());
    std::ranges::stable_sort(shares, std::greater(), &Shares::value_type::second);
    return shares;
}

std::string exampleShapeText(const ComponentTally& tally) {
    std::vector<std::string> sizes;
    for (const Index size : tally.shape.value_or(Shape()))
        sizes.push_back(size < 0 ? "?" : std::to_string(size));
    return tally.ranksVary || !tally.shape ? "[...]" : "[" + joined(sizes) + "]";
}

Shares classSharesOf(const Reading& reading) {
    const std::vector<std::string>& seen = reading.classes;
    // Whole numbers that nearly all differ are a measure, such as a price.
    const std::size_t fewest = reading.images.empty() ? 20 : 1000;
    if (seen.empty() || (!reading.anatomy.classNames && seen.size() > fewest && seen.size() * 4 > reading.items.size()))
        return {};
    std::vector<Index> counts(seen.size());
    for (const Item& item : reading.items)
        ++counts[item.classNumber];
    std::map<std::string, Index> byName;
    for (std::size_t i = 0; i < seen.size(); ++i)
        byName[seen[i]] = counts[i];
    Shares shares;
    for (const std::string& name :
         reading.anatomy.classNames ? *reading.anatomy.classNames : std::vector<std::string>()) {
        shares.emplace_back(name, byName[name]);
        byName.erase(name);
    }
    const auto unnamed = shares.insert(shares.end(), byName.begin(), byName.end());
    std::stable_sort(unnamed, shares.end(), [](const auto& first, const auto& second) {
        return std::strtoll(first.first.c_str(), nullptr, 10) < std::strtoll(second.first.c_str(), nullptr, 10);
    });
    return shares;
}

} // namespace

std::string sizeText(const ImageHeader& header) {
    return fmt::format("{} × {}", header.width, header.height);
}

std::string modeText(const ImageHeader& header) {
    constexpr std::string_view names[] = {"grey", "grey with alpha", "RGB", "RGBA"};
    return std::string(header.isCmyk ? "CMYK" : names[std::clamp(header.channels, 1, 4) - 1]);
}

AuditedSplit summaryOf(const Reading& reading) {
    const ElementSpec& element = reading.target.type().element;
    const std::vector<std::string> paths = element.structure.paths(), names = element.displayNames();
    AuditedSplit split{.name = reading.target.name,
                       .role = reading.target.role,
                       .stage = reading.target.stage,
                       .count = std::ssize(reading.items),
                       .classes = classSharesOf(reading)};
    for (int i = 0; i < std::ssize(reading.components); ++i) {
        const ComponentTally& tally = reading.components[i];
        const bool isImage = i == reading.anatomy.image && !reading.images.empty(),
                   isLabel = i == reading.anatomy.label;
        const std::string& given = names[i];
        const bool isNamed = given.find_first_not_of("0123456789/") != std::string::npos;
        ComponentStatistics& component = split.components.emplace_back(
            ComponentStatistics{.path = paths[i],
                                .name = isNamed         ? given
                                        : isImage       ? "image"
                                        : isLabel       ? "label"
                                        : given.empty() ? "value"
                                                        : "component " + given,
                                .dtype = element.components[i].dtype,
                                .isImage = isImage,
                                .isLabel = isLabel,
                                .axis = tally.axis,
                                .shape = exampleShapeText(tally),
                                .texts = tally.hasManyTexts || isImage ? Shares() : commonestFirst(tally.texts)});
        for (const Distribution& column : tally.columns) {
            const auto orNan = [&](double value) { return column.count > 0 ? value : NAN; };
            component.columns.push_back({column.count, column.nanCount, column.infinityCount, orNan(column.mean),
                                         orNan(column.deviation()), orNan(column.least), orNan(column.most),
                                         column.binStart(), column.binWidth(), column.bins()});
        }
    }
    std::map<ImageHeader, Index> headers;
    for (const ImageItem& image : reading.images)
        ++headers[image.header];
    std::map<std::string, Index> sizes, modes;
    for (const auto& [header, count] : headers) {
        sizes[sizeText(header)] += count;
        modes[(header.format.empty() ? "" : std::string(header.format) + " ") + modeText(header)] += count;
    }
    split.sizes = commonestFirst(sizes);
    split.modes = commonestFirst(modes);
    return split;
}

} // namespace shapescope::auditing
