#pragma once

#include "core/tensor/tensor.h"

#include <optional>

namespace shapescope {

/// Where the items of a view lie in a block of memory, as NumPy describes it. Offset and strides count items.
struct StridedLayout {
    Shape shape;
    Shape strides;
    Index offset = 0;

    /// All of a row-major block.
    static StridedLayout of(const Shape& shape);

    /// The items lie side by side, in row-major order.
    bool isContiguous() const;
    /// Earlier axes take longer strides, be there gaps or not.
    bool isRowMajor() const;

    StridedLayout row(Index i) const { return {shape.slice(1), strides.slice(1), offset + i * strides[0]}; }
    /// `order` holds each axis once.
    StridedLayout transposed(const Shape& order) const;
    /// The shape broadcasts to `wider`.
    StridedLayout broadcast(const Shape& wider) const;
    /// The same items in row-major order, as `other`; nothing if no strides can describe that, so that NumPy copies.
    std::optional<StridedLayout> reshaped(const Shape& other) const;

    /// Shares the block's memory if the layout is contiguous.
    Tensor read(const Tensor& block) const;
    /// `values` has the block's dtype, broadcasts to the shape, and shares no memory with the block.
    void write(Tensor& block, const Tensor& values) const;
    /// The place in the block of each item, in row-major order.
    std::vector<Index> positions() const;
};

} // namespace shapescope
