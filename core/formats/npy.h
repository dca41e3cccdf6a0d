#pragma once

#include "core/formats/byte_reader.h"
#include "core/tensor/tensor.h"

#include <functional>

// NumPy's files. Readers throw code::FileMissing or code::FileCorrupt, and code::Unsupported for arrays of Python
// objects or of records.

namespace shapescope {

/// How the items of an array lie in a file.
struct ArrayLayout {
    DType dtype = DType::UInt8;
    Shape shape;
    std::size_t itemBytes = 1;
    bool bigEndian = false;
    bool columnMajor = false;
    /// Of strings: four bytes to a character.
    bool wideCharacters = false;

    /// From NumPy's description of an item, such as "<f4". `file` is for messages.
    static ArrayLayout of(std::string_view description, const Shape& shape, const std::string& file);
    std::size_t byteSize() const { return static_cast<std::size_t>(shape.count()) * itemBytes; }
    /// `bytes` has `byteSize()` bytes.
    Tensor decode(const Bytes& bytes) const;
};

/// Leaves the reader at the first item.
ArrayLayout readNpyHeader(ByteReader& reader);
/// The items that follow a header.
Tensor readArray(ByteReader& reader, const ArrayLayout& layout);

Tensor readNpy(const std::string& path);
using SkippedArray = std::function<void(const std::string& name, const std::string& reason)>;
/// The arrays by name, in the order in which they were saved. With `skipped`, one that is unsupported is left out.
std::vector<std::pair<std::string, Tensor>> readNpz(const std::string& path, const SkippedArray& skipped = {});

/// What precedes the items in a .npy file. Its length depends on the rank alone, so it can be written again once the
/// sizes are known. Strings are `stringBytes` long each, padded with zeros. The dtype is not bfloat16 or variant.
std::string npyHeader(DType dtype, const Shape& shape, std::size_t stringBytes = 1);

} // namespace shapescope
