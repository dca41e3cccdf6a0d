#pragma once

#include "core/trace/value.h"
#include "core/types/element_type.h"

// Between Python values and tensors. All of these throw Error, without a suspect.

namespace shapescope {

class Call;

struct Conversion {
    std::optional<DType> dtype;
    /// The dtype is a wish: values that cannot take it keep their own.
    bool isHint = false;
};

/// As tf.convert_to_tensor. Lists that hold tensors are stacked, as a part of `call`.
Symbol toSymbol(Call& call, const Value& value, const Conversion& conversion = {});
/// The same for a value without symbolic tensors in it.
Tensor toTensor(const Value& value, const Conversion& conversion = {});
/// The dtype of the first tensor in it, at any depth of lists and tuples.
std::optional<DType> tensorDTypeIn(const Value& value);
/// Nested lists of Python numbers and bytes, as `tolist()` gives.
Value toPython(const Tensor& tensor);
/// A NumPy scalar or an eager scalar as a Python value, a vector of those as a list; anything else unchanged.
Value plainValue(const Value& value);
/// From tf.float32, "float32", np.float32 or float.
std::optional<DType> toDType(const Value& value);
/// As tf.TensorShape(value).
StaticShape toStaticShape(const Value& value);

/// A nest taken apart.
struct Flattened {
    Structure structure;
    Values leaves;
};
enum class Lists {
    AreLeaves, ///< As tf.data has it: a list becomes one tensor.
    AreTuples  ///< As tf.nest has it.
};
Flattened flatten(const Value& nest, Lists lists);
/// The reverse of `flatten`, with tuples.
Value pack(const Structure& structure, std::span<const Value> leaves);

/// TensorSpec, RaggedTensorSpec, SparseTensorSpec or DatasetSpec, as Fields.
Value toSpec(const TensorType& type);
/// The nest of specs that `element_spec` gives.
Value toSpec(const ElementType& type);
/// From a spec, or from a dtype, which leaves the rank unknown.
std::optional<TensorType> fromSpec(const Value& spec);

} // namespace shapescope
