#pragma once

#include "core/ops/array/support.h"
#include "core/ops/numpy/array_terms.h"

// NumPy's arrays have TensorFlow's dtypes, and its functions are written in terms of TensorFlow's.

namespace shapescope::numpy {

/// As np.asarray.
Symbol toArray(Call& call, const Value& value, const ParameterRef& parameter);
/// As NumPy reads it, where `float` is float64. `fallback` for None.
DType dtypeIn(const Call& call, const ParameterRef& parameter, DType fallback);
/// One size, or a sequence of them, as a vector.
Symbol sizesIn(Call& call, const Value& value, const ParameterRef& parameter);
/// The arrays in a sequence, in the dtype that holds them all.
std::vector<Symbol> arraysIn(Call& call, const Values& items, const ParameterRef& parameter);
/// Throws code::Unsupported unless it is known.
int knownRank(const Symbol& array);
/// The file that the first argument names.
std::string pathIn(const Call& call);
Value asArrays(const Values& tensors);

/// `//` or `%` of two inputs, computed as for a floating dtype.
Kernel floorDivisionKernel(const Call& call, DType dtype, bool givesRemainder);

/// Throws unless the value is an array, which a NumPy scalar is not.
Array& changedArray(const Call& call, const Value& value, const ParameterRef& parameter);
/// Throws unless NumPy stores the one dtype in the other unasked: never floats in integers, or signed in unsigned ones.
void requireSameKind(DType from, DType to, const ParameterRef& target);
/// `values` has the target's dtype. Throws unless it broadcasts to the target's shape.
void store(Call& call, Array& target, const Symbol& values, const ParameterRef& suspect);

void defineArithmetic(const Definer& define);
void defineReductions(const Definer& define);
void defineArrays(const Definer& define);
void defineCreation(const Definer& define);
void defineIndexing(const Definer& define);
void defineAssigning(const Definer& define);
void defineViews(const Definer& define);
void defineRearranging(const Definer& define);
void defineEditing(const Definer& define);
void defineTables(const Definer& define);
void defineFiles(const Definer& define);

} // namespace shapescope::numpy
