#pragma once

#include "core/tensor/tensor.h"

// TensorFlow's TensorProto, as serialize_tensor writes it.

namespace shapescope {

std::string encodeTensor(const Tensor& tensor);
/// Nothing if the bytes are no such tensor.
std::optional<Tensor> decodeTensor(const Bytes& message);

} // namespace shapescope
