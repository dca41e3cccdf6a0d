#pragma once

#include "core/base/text.h"
#include "core/trace/convert.h"
#include "core/trace/definer.h"

#include <optional>
#include <string>
#include <vector>

// What the ops that make, move and pick items have in common.

namespace shapescope::array {

/// For kernels that move items about without looking at them.
inline constexpr EmitOptions moving{.keepsHalves = true};
/// The same, for ops through which TensorFlow's Python code sees constants.
inline constexpr EmitOptions movingVisibly{.keepsStaticValue = true, .keepsHalves = true};

/// A dense type with the dtype of `source`, and that dtype's origin.
TensorType denseLike(const Symbol& source, StaticShape shape);
/// The size that `parameter` decides while running.
Dim decidedBy(std::string_view parameter);
/// As many such sizes; an unknown rank for -1.
StaticShape allDecidedBy(std::string_view parameter, int rank);
/// A scalar read as a size, with the axis that it was taken from. A negative constant is an error.
Dim sizeFrom(const Symbol& scalar, const ParameterRef& parameter);
/// A vector read as a shape, with the axes that its items were taken from. -1 is an unknown size.
StaticShape shapeFrom(Call& call, const Symbol& vector, const ParameterRef& parameter);
/// The kernel's side of `shapeFrom`. Negative sizes are an error.
Shape shapeIn(const Tensor& vector, const ParameterRef& parameter);
/// The one number in a tensor that follows from constants.
std::optional<Index> constantInteger(const Symbol& symbol);
/// The one number in a tensor, while running.
Index integerIn(const Tensor& tensor, const ParameterRef& parameter);

/// `item`, which was picked from a vector of sizes. TensorFlow's shape rules see a known one that is tf.shape's own.
Symbol withPickedSize(Call& call, const Symbol& item, const Symbol& vector, const Dim& size);

/// For ops that TensorFlow cannot build without the rank.
void requireKnownRank(const Call& call, const ParameterRef& parameter, const Symbol& symbol);
/// For each of `axes`: that axis was named. Throws if one is out of range.
std::vector<bool> namedAxes(const std::vector<Index>& axes, int rank, const ParameterRef& parameter,
                            const ParameterRef& tensor);
/// Says that two shapes which must agree do not, and blames the first axis in which they differ.
Error shapesDiffer(std::string_view need, const StaticShape& first, const Suspect& firstSuspect,
                   const StaticShape& second, const Suspect& secondSuspect);

/// Whether each item is among the others, which have its dtype.
Symbol emitMembership(Call& call, const Symbol& items, const Symbol& others);
/// As NumPy's swapaxes or moveaxis, with the two axes in parameters 1 and 2.
Value withAxesReordered(Call& call, const Symbol& x, bool swaps);

/// A result that TensorFlow builds, and that fails whenever it is computed.
Symbol doomed(Call& call, const std::vector<Symbol>& inputs, TensorType type, const Error& error);
/// 0, false or the empty string; 1 or true.
Tensor zeroOf(DType dtype);
Tensor oneOf(DType dtype);
/// int32 or int64, from the parameter; int32 for None.
DType indexDType(const Call& call, const ParameterRef& parameter);
/// The argument under its present name or under the one that TensorFlow 1 also accepts.
const char* eitherName(const Call& call, const char* name, const char* oldName);

void defineConversions(const Definer& define);
void defineFilling(const Definer& define);
void defineSequences(const Definer& define);
void defineMeasuring(const Definer& define);
void defineReshaping(const Definer& define);
void defineReordering(const Definer& define);
void defineJoining(const Definer& define);
void defineSlicing(const Definer& define);
void defineGathering(const Definer& define);
void defineScattering(const Definer& define);
void defineChoosing(const Definer& define);
void defineGrowing(const Definer& define);
void definePermuting(const Definer& define);

} // namespace shapescope::array
