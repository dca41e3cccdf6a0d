#include "core/ops/numpy/keys.h"

#include "core/ops/array/subscripts.h"
#include "core/ops/math/broadcast.h"

#include <algorithm>

namespace shapescope::numpy {
namespace {

using Kind = Value::Kind;

/// The items of the key with every list as a tensor, and every mask as the positions that it marks.
Values normalisedItems(Call& call, const StaticShape& shape, const Value& key) {
    Values items;
    bool followsEllipsis = false;
    for (const Value& item : key.is(Kind::Tuple) ? key.items() : Values{key}) {
        followsEllipsis |= item.is(Kind::Ellipsis) || item.isNone();
        if (item.is(Kind::Bool))
            throw unsupported("True or False as the index of an array");
        if (item.is(Kind::Slice)) {
            const Values& parts = item.items();
            items.push_back(Value::slice(plainValue(parts[0]), plainValue(parts[1]), plainValue(parts[2])));
            continue;
        }
        if (!item.isSequence() && !item.hasSymbol() && !item.is(Kind::Object)) {
            items.push_back(item);
            continue;
        }
        const Symbol given = toArray(call, item, 1);
        if (given.dtype() != DType::Bool) {
            call.requireDType(1, given, isInteger(given.dtype()) || given.shape().count() == 0,
                              "whole numbers or bools");
            items.push_back(call.use("tf.cast", {given, DType::Int64}));
            continue;
        }
        const int axis = static_cast<int>(items.size());
        if (const StaticShape covered = shape.slice(axis, axis + knownRank(given));
            !followsEllipsis && !covered.compatibleWith(given.shape()))
            throw array::shapesDiffer("A mask needs the sizes of the axes that it covers", covered, valueOf(0),
                                      given.shape(), valueOf(1));
        std::ranges::copy(nonzero(call, given), std::back_inserter(items));
    }
    return items;
}

} // namespace

Key::Key(Call& call, const StaticShape& shape, const Value& written)
    : basic(Value::tuple(normalisedItems(call, shape, written))) {
    Values& items = basic.items();
    if (std::ranges::none_of(items, [](const Value& item) { return item.hasSymbol() && item.symbol().rank() != 0; }))
        return;
    const Value whole = Value::slice({}, {}, {});
    if (const auto dots = std::ranges::find(items, Kind::Ellipsis, &Value::kind); dots != items.end()) {
        if (!shape.hasRank())
            throw unsupported("An ellipsis in the index of an array of unknown rank");
        const Index named = std::ssize(items) - 1 - std::ranges::count_if(items, &Value::isNone);
        items.insert(items.erase(dots), std::max<Index>(shape.rank() - named, 0), whole);
    }
    for (Index axis = 0; axis < std::ssize(items); ++axis) {
        if (items[axis].hasSymbol() || items[axis].isInteger()) {
            positions.push_back(call.convert(std::exchange(items[axis], whole), 1));
            axes.push_back(axis);
        }
    }
}

StaticShape Key::pickedShape() const {
    StaticShape picked;
    for (const Symbol& each : positions)
        picked = Broadcasting{"Indexing", 1, 1}.shape(picked, each.shape());
    return picked;
}

std::optional<Picked> pickedBy(Call& call, const Array& array, const Key& key) {
    std::vector<Symbol> unknownNumbers;
    const array::Subscripts subscripts(call, key.basic, unknownNumbers);
    if (!array.layout() || !subscripts.areKnown())
        return std::nullopt;
    return Picked{array::slicedLayout(*array.layout(), subscripts.items()),
                  array::slicedShape(array.type().shape, subscripts.items(), true)};
}

Values nonzero(Call& call, const Symbol& array) {
    return call.use("tf.unstack", {call.use("tf.where", {array}), knownRank(array), 1}).items();
}

} // namespace shapescope::numpy
