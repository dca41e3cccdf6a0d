#pragma once

#include "core/tensor/tensor.h"

// Ragged and sparse tensors travel as variant scalars that hold one of these.

namespace shapescope {

struct Ragged : Object {
    /// One int64 vector per ragged axis, outermost first: row i is [splits[i], splits[i + 1]) of the level below.
    std::vector<Tensor> splits;
    /// The flat values. Axes after the first are the dense inner axes.
    Tensor values;

    Ragged(std::vector<Tensor> splits, Tensor values) : splits(std::move(splits)), values(std::move(values)) {}
    static Tensor make(std::vector<Tensor> splits, Tensor values);

    Index rowCount() const { return splits[0].size() - 1; }
    Shape boundingShape() const;
    /// x[i]: ragged again, or dense where no ragged axis is left.
    Tensor row(Index i) const;
};

struct Sparse : Object {
    Tensor indices; ///< int64 [count, rank]
    Tensor values;  ///< [count]
    Shape denseShape;

    Sparse(Tensor indices, Tensor values, const Shape& denseShape)
        : indices(std::move(indices)), values(std::move(values)), denseShape(denseShape) {}
    static Tensor make(Tensor indices, Tensor values, const Shape& denseShape);
};

/// The shape of a dense tensor, the bounding shape of a ragged one, the dense shape of a sparse one.
Shape outerShape(const Tensor& tensor);
/// A dense tensor itself, the flat values of a ragged one, the stored values of a sparse one.
const Tensor& storedValues(const Tensor& tensor);
/// The same rows or positions over other values.
Tensor withStoredValues(const Tensor& tensor, Tensor values);

} // namespace shapescope
