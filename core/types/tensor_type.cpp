#include "core/types/tensor_type.h"

#include "core/tensor/composite.h"
#include "core/types/element_type.h"

#include <fmt/core.h>

namespace shapescope {

TensorType TensorType::ragged(DType dtype, StaticShape shape, int raggedRank) {
    return {dtype, std::move(shape), TensorKind::Ragged, raggedRank};
}

TensorType TensorType::sparse(DType dtype, StaticShape shape) {
    return {dtype, std::move(shape), TensorKind::Sparse};
}

TensorType TensorType::of(DatasetType dataset) {
    return {.dtype = DType::Variant,
            .kind = TensorKind::Dataset,
            .dataset = std::make_shared<DatasetType>(std::move(dataset))};
}

TensorType TensorType::of(const Tensor& value) {
    if (const auto* rows = value.object<Ragged>()) {
        const int raggedRank = static_cast<int>(rows->splits.size());
        const StaticShape outer = StaticShape::ofRank(raggedRank).inserted(0, rows->rowCount());
        return ragged(rows->values.dtype(), outer + rows->values.shape().slice(1), raggedRank);
    }
    if (const auto* entries = value.object<Sparse>())
        return sparse(entries->values.dtype(), entries->denseShape);
    return {value.dtype(), value.shape()};
}

TensorType TensorType::withShape(StaticShape other) const {
    TensorType result = *this;
    result.shape = std::move(other);
    return result;
}

TensorType TensorType::withDType(DType other) const {
    TensorType result = *this;
    if (other != dtype)
        result.dtypeOrigin = nullptr;
    result.dtype = other;
    return result;
}

bool TensorType::admits(const Tensor& value) const {
    if (kind == TensorKind::Dataset)
        return value.dtype() == DType::Variant;
    const TensorType actual = of(value);
    const TensorKind wanted = kind == TensorKind::Ragged && raggedRank == 0 ? TensorKind::Dense : kind;
    return actual.kind == wanted && actual.dtype == dtype && actual.raggedRank == raggedRank &&
           shape.compatibleWith(actual.shape);
}

std::string TensorType::text() const {
    if (kind == TensorKind::Dataset)
        return fmt::format("{} of {}", rank() == 0 ? "dataset" : shape.text() + " datasets", dataset->element.text());
    return fmt::format("{}{}{} {}", isDense() ? "" : nameOf(kind), isDense() ? "" : " ", nameOf(dtype), shape.text());
}

} // namespace shapescope
