#pragma once

#include "core/tensor/element.h"

namespace shapescope::binding {

/// One of an element's dense arrays, in memory that nothing else sees, so that Python may keep it and write to it.
struct OwnArray {
    Tensor items;
    /// Of strings: all their bytes in a row. `items` then has where each one ends.
    std::string text;
};

/// Appends, for each component, how many arrays it has, and for each of those: its OwnArray, which the caller deletes;
/// the address of its items; that of its text; its rank; its sizes. A ragged tensor is its row splits and then its
/// values. A sparse one is its indices, its values and its shape.
void appendArrays(Element element, std::vector<std::int64_t>& words);

} // namespace shapescope::binding
