#include "core/tensor/composite.h"

namespace shapescope {

Tensor Ragged::make(std::vector<Tensor> splits, Tensor values) {
    return Tensor::holding(std::make_shared<Ragged>(std::move(splits), std::move(values)));
}

Shape Ragged::boundingShape() const {
    Shape shape{rowCount()};
    for (const Tensor& level : splits) {
        const auto edges = level.values<Index>();
        Index longest = 0;
        for (std::size_t i = 1; i < edges.size(); ++i)
            longest = std::max(longest, edges[i] - edges[i - 1]);
        shape.append(longest);
    }
    return shape + values.shape().slice(1);
}

Tensor Ragged::row(Index i) const {
    Index from = splits[0].data<Index>()[i];
    Index to = splits[0].data<Index>()[i + 1];
    std::vector<Tensor> inner;
    for (const Tensor& level : std::span(splits).subspan(1)) {
        std::vector<Index> edges = level.rows(from, to + 1).integers();
        from = edges.front();
        to = edges.back();
        for (Index& edge : edges)
            edge -= from;
        inner.push_back(Tensor::vector(edges));
    }
    return inner.empty() ? values.rows(from, to) : make(std::move(inner), values.rows(from, to));
}

Tensor Sparse::make(Tensor indices, Tensor values, const Shape& denseShape) {
    return Tensor::holding(std::make_shared<Sparse>(std::move(indices), std::move(values), denseShape));
}

Shape outerShape(const Tensor& tensor) {
    if (const auto* ragged = tensor.object<Ragged>())
        return ragged->boundingShape();
    const auto* sparse = tensor.object<Sparse>();
    return sparse ? sparse->denseShape : tensor.shape();
}

Tensor withStoredValues(const Tensor& tensor, Tensor values) {
    if (const auto* ragged = tensor.object<Ragged>())
        return Ragged::make(ragged->splits, std::move(values));
    const auto* sparse = tensor.object<Sparse>();
    return sparse ? Sparse::make(sparse->indices, std::move(values), sparse->denseShape) : values;
}

const Tensor& storedValues(const Tensor& tensor) {
    if (const auto* ragged = tensor.object<Ragged>())
        return ragged->values;
    const auto* sparse = tensor.object<Sparse>();
    return sparse ? sparse->values : tensor;
}

} // namespace shapescope
