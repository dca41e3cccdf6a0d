#pragma once

#include "core/trace/value.h"

namespace shapescope {

/// What single positions and slices pick from a NumPy array is no copy: an assignment to it changes the whole.
struct ArrayView : Object {
    ArrayView(Value whole, Value key) : whole(std::move(whole)), key(std::move(key)) {}

    Value whole;
    Value key;
};

/// `part`, which is `whole[key]`, as a view. A single item is a copy.
inline Symbol asView(const Symbol& part, const Value& whole, const Value& key) {
    if (part.rank() == 0)
        return part;
    Symbol::Data data = part.data();
    data.viewed = std::make_shared<ArrayView>(whole, key);
    return Symbol(std::move(data));
}

} // namespace shapescope
