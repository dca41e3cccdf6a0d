#pragma once

#include "core/trace/call.h"
#include "core/types/element_type.h"

// Values on their way from a pipeline into Python code and back, by TensorFlow's rules.

namespace shapescope::python {

enum class Passing {
    Tensors, ///< As py_function has it: results are converted to their dtypes.
    Arrays   ///< As numpy_function has it: results must have their dtypes.
};

/// Calls the function for each element.
MultiKernel callingKernel(Call& call, const Value& function, std::vector<TensorType> results, Passing passing);

/// As NumPy values.
Arguments asArrayArguments(std::span<const Tensor> tensors);
/// The components of an item that a generator yields. Throws Error.
using ElementReader = std::function<std::vector<Tensor>(Interpreter&, const Value& item)>;
/// For elements that are declared to have that type.
ElementReader elementReader(ElementType type);

} // namespace shapescope::python
