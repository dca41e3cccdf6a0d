#pragma once

#include "core/ops/array/support.h"
#include "core/ops/numpy/array_terms.h"

// NumPy's arrays are constants with TensorFlow's dtypes, and its functions are written in terms of TensorFlow's.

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

void defineArithmetic(const Definer& define);
void defineReductions(const Definer& define);
void defineArrays(const Definer& define);
void defineCreation(const Definer& define);
void defineIndexing(const Definer& define);
void defineRearranging(const Definer& define);
void defineEditing(const Definer& define);
void defineTables(const Definer& define);
void defineFiles(const Definer& define);

} // namespace shapescope::numpy
