#include "core/facts/facts.h"

#include <algorithm>

// What a value stands for: by its source, its axes, its numbers, and what lies beside it in an element.

namespace shapescope {
namespace {

// How many classes a mask is believed to have: with no image beside it, anywhere beside one, and after one.
constexpr int loneClasses = 5;
constexpr int fewClasses = 8;
constexpr int mostClasses = 40;

bool hasSides(const FlowValue& value) {
    const Axes axes(value);
    const auto isSide = [&](int axis) { return !value.type.shape[axis].known() || value.type.shape[axis].size >= 8; };
    return value.type.isDense() && (isReal(value.type.dtype) || value.type.dtype == DType::Bool) && axes.isSpatial() &&
           isSide(axes.height) && isSide(axes.width());
}

bool holdsClasses(const Facts& facts, const FlowValue& value) {
    if (!hasSides(value) || channelsOf(value) > 1)
        return false;
    const ValueRange& range = facts.rangeOf(value);
    return range.count >= 64 && range.isWhole && range.least >= -1 && range.levels >= 2 &&
           (range.levels <= fewClasses || range.mostClass <= mostClasses);
}

bool isFormOf(const FlowValue& value, const std::function<bool(const FlowValue&)>& test) {
    for (const FlowValue* earlier = &value; earlier; earlier = earlier->data)
        if (test(*earlier))
            return true;
    return false;
}

} // namespace

void Facts::inferPixels(const FlowValue& value) {
    ValueFacts& facts = m_values[value.id];
    const bool isOfSource = value.is(OpKind::Component) && flow.stage(value.stage).inputs.empty();
    facts.isFromSource = isOfSource || (value.data && isFromSource(*value.data));
    const bool staysImage = value.data && hasPixels(*value.data) && value.type.isDense() && isReal(value.type.dtype) &&
                            (!value.type.shape.hasRank() || hasSides(value));
    facts.hasPixels = staysImage || looksLikeImage(value.type) ||
                      (hasSides(value) && Axes(value).channel >= 0 && isChannelCount(channelsOf(value)));
}

/// Class numbers for each pixel are a mask where they lie beside an image. A dark grey photo has few levels too, but is
/// the element's first part, or has only a label beside it.
bool Facts::startsMask(const FlowValue& value) const {
    if (!holdsClasses(*this, value))
        return false;
    const bool isGreyed = isFormOf(value, [](const FlowValue& one) { return one.is(OpKind::Grayscale); });
    const ValueRange& range = rangeOf(value);
    const auto isImage = [&](const FlowValue* other) {
        return (hasPixels(*other) || hasSides(*other)) && !holdsClasses(*this, *other) &&
               !isFormOf(*other, [&](const FlowValue& one) { return &one == &value; });
    };
    FlowValues forms = formsOf(value);
    forms.push_back(&value);
    bool isAlone = true;
    for (const FlowValue* form : forms) {
        if (!form->is(OpKind::Component))
            continue;
        const FlowStage& stage = flow.stage(form->stage);
        const bool isFirst = form->output == 0 && stage.type->element.structure.kind == Structure::Kind::Tuple;
        if ((range.levels <= fewClasses || (!isGreyed && !isFirst)) && std::ranges::any_of(stage.components, isImage))
            return true;
        isAlone = isAlone && stage.components.size() == 1;
    }
    return isAlone && !isGreyed && range.most >= 2 && range.most <= loneClasses;
}

bool Facts::isMask(const FlowValue& value) const {
    const auto keepsMask = [](const FlowValue& one) {
        return one.data && Axes(one).isSpatial() &&
               (channelsOf(one) <= channelsOf(*one.data) || one.is(OpKind::OneHot));
    };
    FlowValues chain{&value};
    while (!m_values[chain.back()->id].isMask && keepsMask(*chain.back()))
        chain.push_back(chain.back()->data);
    bool isOne = false;
    for (auto one = chain.rbegin(); one != chain.rend(); ++one) {
        std::optional<bool>& known = m_values[(*one)->id].isMask;
        if (!known)
            known = isOne || startsMask(**one);
        isOne = *known;
    }
    return isOne;
}

Role Facts::roleOf(const FlowValue& value) const {
    const TensorType& type = value.type;
    const int rank = Axes(value).exampleRank;
    if (isMask(value))
        return Role::Mask;
    if (hasPixels(value))
        return Role::Image;
    if (!isReal(type.dtype))
        return Role::Other;
    if (rank == 2 && type.shape[-1].is(4) && value.is(OpKind::Component) &&
        std::ranges::any_of(flow.stage(value.stage).components, [&](const FlowValue* one) { return hasPixels(*one); }))
        return Role::Boxes;
    const FlowValue& plain = unwrapped(value);
    const bool isSingle = rank == 0 || (rank == 1 && type.shape[-1].is(1));
    if ((type.meaning && type.meaning->role == Meaning::Role::Label) || (isSingle && isInteger(plain.type.dtype)) ||
        (rank == 1 && plain.is(OpKind::OneHot)))
        return Role::Label;
    const auto numbersText = [](const FlowValue& one) {
        return one.is({OpKind::Lookup, OpKind::Hash, OpKind::Other}) && isInteger(one.type.dtype) && one.data &&
               one.data->type.dtype == DType::String;
    };
    return rank == 1 && isInteger(type.dtype) && isFormOf(value, numbersText) ? Role::Tokens : Role::Other;
}

} // namespace shapescope
