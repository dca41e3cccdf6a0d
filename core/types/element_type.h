#pragma once

#include "core/types/tensor_type.h"

namespace shapescope {

/// A nest of tuples and dicts, without its leaves. Leaves are numbered as TensorFlow flattens them: dict keys sorted.
struct Structure {
    enum class Kind { Leaf, None, Tuple, Dict };

    Kind kind = Kind::Leaf;
    std::vector<Structure> items;
    /// Of a dict, sorted; of a named tuple, its fields; else empty.
    std::vector<std::string> keys;
    /// Of a dict: its positions in the order in which they were written. Empty means sorted.
    std::vector<int> writtenOrder;
    bool integerKeys = false;

    static Structure tuple(std::vector<Structure> items);
    /// Of that many leaves.
    static Structure flatTuple(int count);

    int leafCount() const;
    /// Positions and keys joined by "/", one per leaf; "" for a lone leaf.
    std::vector<std::string> paths() const;
    /// "(a, {'x': b})" from the leaves' texts.
    std::string text(std::span<const std::string> leaves) const;
    /// The same nest, in whatever order its dicts were written.
    bool operator==(const Structure& other) const;
};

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

/// How many elements a dataset has.
struct Cardinality {
    static constexpr Index infinite = -1;
    static constexpr Index unknown = -2;

    /// What TensorFlow's `cardinality()` says.
    Index declared = unknown;
    /// What Shapescope knows, from file sizes for example. Never less than `declared` says.
    Index expected = unknown;

    static Cardinality exactly(Index count) { return {count, count}; }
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
