#pragma once

#include "core/formats/npy.h"

// IDX, the format of MNIST: two zero bytes, a type byte, the rank, a size for each axis, then the items, all
// big-endian.

namespace shapescope {

/// Going by its first four bytes.
bool isIdx(std::string_view head);
/// Leaves the reader at the first item. Throws code::FileCorrupt.
ArrayLayout readIdxHeader(ByteReader& reader);
/// The file may be compressed with gzip. Throws code::FileMissing or code::FileCorrupt.
Tensor readIdx(const std::string& path);

} // namespace shapescope
