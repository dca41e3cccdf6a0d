#include "core/ops/math/fusable.h"

namespace shapescope {

Symbol emitFusable(Call& call, std::optional<simd::Op> op, const std::vector<Symbol>& inputs, const TensorType& type,
                   Kernel kernel, const EmitOptions& options) {
    const auto suits = [](const TensorType& own) {
        return own.isDense() && (own.dtype == DType::Float32 || own.dtype == DType::Bool);
    };
    const bool isTiny = type.shape.count().value_or(simd::lanes) < static_cast<Index>(simd::lanes);
    if (!op || isTiny || !suits(type) || !std::ranges::all_of(inputs, suits, &Symbol::type))
        return call.emit(inputs, type, std::move(kernel), options);
    const auto sizesOf = [](const StaticShape& shape) { return shape.hasRank() ? shape.sizes() : Shape{-1}; };
    ElementwiseKernel fusable{*op, type.dtype, sizesOf(type.shape), {}, std::move(kernel)};
    for (const Symbol& input : inputs)
        fusable.areWhole.push_back(sizesOf(input.shape()) == fusable.sizes);
    return call.emitMany(inputs, {type}, std::move(fusable), options)[0];
}

} // namespace shapescope
