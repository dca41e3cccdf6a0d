#include "core/base/text.h"
#include "core/inspect/spec.h"

#include <algorithm>

namespace shapescope {

std::string AxisSpec::text() const {
    return known() ? std::to_string(size) : "?";
}

bool ShapeSpec::isFull() const {
    return hasRank && std::ranges::all_of(axes, &AxisSpec::known);
}

std::string ShapeSpec::text() const {
    std::vector<std::string> sizes(axes.size());
    std::ranges::transform(axes, sizes.begin(), &AxisSpec::text);
    return "[" + (hasRank ? joined(sizes) : "...") + "]";
}

std::string TensorSpec::text() const {
    if (dataset)
        return (rank() == 0 ? "dataset" : shape.text() + " datasets") + " of " + dataset->element.text();
    if (!holder.empty() && rank() == 0 && (dtype == DType::Variant || isAmong(holder, "int float bool str")))
        return holder;
    return (holder.empty() ? "" : holder + " ") + (isDense() ? "" : std::string(nameOf(kind)) + " ") +
           std::string(nameOf(dtype)) + " " + shape.text();
}

std::vector<std::string> ElementSpec::names() const {
    std::vector<std::string> all(components.size());
    std::ranges::transform(components, all.begin(), &TensorSpec::name);
    return all;
}

std::vector<std::string> ElementSpec::displayNames() const {
    std::vector<std::string> all;
    for (const TensorSpec& component : components)
        all.push_back(component.alias.empty() ? component.name : component.alias);
    return all;
}

std::string ElementSpec::text() const {
    std::vector<std::string> leaves(components.size());
    std::ranges::transform(components, leaves.begin(), &TensorSpec::text);
    return structure.text(leaves);
}

} // namespace shapescope
