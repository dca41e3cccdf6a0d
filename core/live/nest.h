#pragma once

#include "core/live/recording.h"
#include "core/types/element_type.h"

// Recorded items as the components and types that the rest of Shapescope knows.

namespace shapescope::live {

/// An array, an image, a number, a flat list, or anything that is no container.
struct Leaf : ValueType {
    /// What holds it, unless that is a tensor: "PIL RGB", "ndarray", "int", "list", "None".
    std::string holderName;
    /// Null for what the probe does not trace.
    const RecordedValue* value = nullptr;
    std::optional<Tensor> constant;

    static Leaf of(const RecordedValue& value);
    static Leaf of(Tensor constant, std::string holderName);

    /// `tensor` can give it.
    bool hasItems() const;
    /// And it then repeats no item in place of others.
    bool isExact() const;
    /// In its true shape: where only every nth item was kept, each stands for n. What is no array gives its text.
    Tensor tensor() const;
    TensorType type() const;
};

struct Nest {
    /// Lists count as tuples.
    Structure structure;
    std::vector<Leaf> leaves;

    /// "([3, 28, 28], [])", with what holds it for a leaf that has no shape.
    std::string shapesText() const;
};

Nest nestOf(const Recording& recording, const Item& item);

} // namespace shapescope::live
