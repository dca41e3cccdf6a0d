#pragma once

#include "core/formats/byte_reader.h"
#include "core/tensor/tensor.h"

#include <map>

namespace shapescope {

/// Going by its first bytes, it is a pickle of protocol 2 or later.
bool isPickle(std::string_view head);

/// Reads a pickled dict as data, and calls nothing. It gives the entries that are NumPy arrays, integers, strings, or
/// lists of integers or of strings. Throws code::FileCorrupt, and code::Unsupported for anything but plain containers
/// and NumPy arrays.
std::map<std::string, Tensor> readPickledArrays(ByteReader& reader);

} // namespace shapescope
