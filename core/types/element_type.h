#pragma once

#include "core/base/structure.h"
#include "core/types/tensor_type.h"

namespace shapescope {

struct ElementType {
    Structure structure;
    std::vector<TensorType> components;

    static ElementType single(TensorType type);
    static ElementType tuple(std::vector<TensorType> types);
    static ElementType tuple(const std::vector<ElementType>& items);
    static ElementType dict(std::vector<std::pair<std::string, ElementType>> entries);

    /// One name for each component, all different: its dict key, else its meaning's name, else its path.
    std::vector<std::string> names() const;
    std::string text() const;
};

struct DatasetType {
    ElementType element;
    Cardinality cardinality;
    /// The number of the stage that yields it; 0 inside a traced function.
    int stage = 0;
    /// How many leading axes of every component count examples: batch adds one, unbatch takes one.
    int batchAxes = 0;
};

} // namespace shapescope
