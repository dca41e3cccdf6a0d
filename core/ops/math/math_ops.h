#pragma once

#include "core/trace/definer.h"

namespace shapescope::math {

/// "Tensor.__add__ RaggedTensor.__add__" from "add".
inline std::string operatorNames(std::string_view method) {
    return namesUnder("Tensor. RaggedTensor.", fmt::format("__{}__", method));
}

/// The product of two matrices of the dtype of `result`, which is wide.
void multiplyInto(Tensor result, const Tensor& a, const Tensor& b);

void defineBinary(const Definer& define);
void defineUnary(Registry& registry);
void defineReductions(Registry& registry);
void defineSegments(const Definer& define);
void defineScans(const Definer& define);
void defineSorting(const Definer& define);
void defineStatistics(const Definer& define);
void defineActivations(const Definer& define);
void defineProducts(const Definer& define);
void defineEinsum(const Definer& define);
void defineMatrices(const Definer& define);
void defineSignals(const Definer& define);
void defineAudio(const Definer& define);
void defineConvolutions(const Definer& define);

} // namespace shapescope::math
