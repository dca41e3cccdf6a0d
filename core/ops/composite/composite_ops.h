#pragma once

#include "core/ops/array/support.h"
#include "core/ops/composite/ragged.h"

// Ragged and sparse tensors while tracing.

namespace shapescope::composite {

using array::denseLike;
using array::moving;

/// The argument, which must be of that kind.
Symbol tensorOfKind(Call& call, const ParameterRef& parameter, TensorKind kind);
/// A dense or a ragged tensor, from the argument or from an item of it.
Symbol denseOrRagged(Call& call, const Value& value, const ParameterRef& parameter);

/// How many values a sparse tensor stores, or how many rows lie `level` levels below a ragged tensor's own.
Dim storedCount(const Symbol& tensor, int level = 0);
/// The type of `count` rows of `width` items each, taken from `values`.
TensorType groupedType(const Dim& count, const Dim& width, const TensorType& values);
/// The tensor with its first two axes merged.
Symbol valuesOf(Call& call, const Symbol& ragged);
Symbol flatValuesOf(Call& call, Symbol ragged);
/// The rows of `ragged` over other values.
Symbol withValues(Call& call, const Symbol& ragged, const Symbol& values);
/// A grouped result that remembers how many values it was made of, as TensorFlow does.
Symbol madeOf(const Symbol& result, const Symbol& values);
/// With at least that many ragged axes.
Symbol deepened(Call& call, const Symbol& tensor, int raggedRank);
/// Adds a ragged axis of size 1: before the rows, or after them.
Symbol withUnitAxis(Call& call, const Symbol& tensor, int axis);

void defineRaggedMaking(const Definer& define);
void defineRaggedParts(const Definer& define);
void defineRaggedPicking(Registry& registry);
void defineRaggedGathering(Registry& registry);
/// Comes after the ops that it adds to.
void defineRaggedOverloads(Registry& registry);
void defineSparseEditing(Registry& registry);
void defineRaggedJoining(Registry& registry);
void defineSparse(const Definer& define);
void defineSparseReshaping(const Definer& define);
void defineSparseArithmetic(const Definer& define);
void defineSets(const Definer& define);

} // namespace shapescope::composite
