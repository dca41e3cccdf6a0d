#include "core/base/text.h"
#include "core/inspect/auditing/reading.h"

#include <algorithm>

namespace shapescope::auditing {
namespace {

constexpr Index mostColumns = 4096;
constexpr std::size_t mostTexts = 200;

/// The door's guess is always a number. A text may be a label too, and so may a column that is named as one.
int labelAmong(const DatasetSpec& type) {
    const std::vector<TensorSpec>& components = type.element.components;
    const Structure& nest = type.element.structure;
    const int last = static_cast<int>(components.size()) - 1;
    if (last == 0 || type.label >= 0)
        return last == 0 ? -1 : type.label;
    const auto isSingle = [&](int i) { return components[i].isDense() && components[i].rank() == type.batchAxes; };
    if (nest.kind == Structure::Kind::Tuple && nest.items.size() > 1 && nest.items[1].leafCount() == 1 &&
        isSingle(nest.items[0].leafCount()))
        return nest.items[0].leafCount();
    for (int i = 0; i <= last; ++i)
        if (isSingle(i) && isAmong(lowered(components[i].name), "label labels target class"))
            return i;
    return -1;
}

} // namespace

Anatomy Anatomy::of(const DatasetSpec& type) {
    Anatomy anatomy;
    anatomy.label = labelAmong(type);
    anatomy.classNames = anatomy.label >= 0 ? type.element.components[anatomy.label].classNames : nullptr;
    anatomy.image = type.image == anatomy.label ? -1 : type.image;
    anatomy.m_holdsWindows = type.holdsWindows;
    for (const TensorSpec& component : type.element.components) {
        const auto position = std::ssize(anatomy.isCompared);
        const bool hasAxes = component.rank() > type.batchAxes;
        const Index width = hasAxes ? component.shape.axes.back().size : -1;
        anatomy.isCompared.push_back(position != anatomy.label);
        anatomy.isNarrowed.push_back(false);
        anatomy.isPadded.push_back(component.isDense() && component.rank() == type.batchAxes + 1 && width < 0 &&
                                   type.batchAxes > 0);
        anatomy.hasColumns.push_back(component.kind != TensorKind::Sparse && width > 1 && width <= mostColumns);
        if (position == anatomy.image)
            anatomy.m_isNamedImage = lowered(component.name).find("image") != std::string::npos;
    }
    return anatomy;
}

std::optional<ImageLayout> Anatomy::layoutOf(const Tensor& value) const {
    if (m_holdsWindows || !(isReal(value.dtype()) || value.dtype() == DType::Bool))
        return {};
    // A matrix is as likely a series, with a column for each measure.
    if (value.rank() == 2 && !m_isNamedImage && value.dtype() != DType::UInt8 && value.dim(0) != value.dim(1))
        return {};
    // A picture of one pixel is the very thing to find.
    if (value.rank() == 3 && value.dtype() == DType::UInt8 && value.dim(2) == 3 && value.size() > 0)
        return ImageLayout{value.dim(0), value.dim(1), 3};
    return ImageLayout::of(value.shape());
}

void ComponentTally::seeShape(const Shape& seen) {
    if (!shape)
        shape = seen;
    ranksVary |= shape->rank() != seen.rank();
    for (int i = 0; !ranksVary && i < seen.rank(); ++i)
        if ((*shape)[i] != seen[i])
            (*shape)[i] = -1;
}

void ComponentTally::seeText(std::string_view text, Index count) {
    if (hasManyTexts)
        return;
    const auto known = texts.find(text);
    (known != texts.end() ? known->second : texts[std::string(text)]) += count;
    hasManyTexts = texts.size() > mostTexts || text.size() > 200;
}

void ComponentTally::merge(const ComponentTally& other) {
    columns.resize(std::max(columns.size(), other.columns.size()));
    for (std::size_t i = 0; i < other.columns.size(); ++i)
        columns[i].merge(other.columns[i]);
    axis = std::min(axis, other.axis);
    if (other.shape)
        seeShape(*other.shape);
    ranksVary |= other.ranksVary;
    hasManyTexts |= other.hasManyTexts;
    for (const auto& [text, count] : other.texts)
        seeText(text, count);
}

} // namespace shapescope::auditing
