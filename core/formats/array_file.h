#pragma once

#include "core/base/error.h"
#include "core/formats/archive.h"
#include "core/formats/npy.h"

// Arrays in .npy, .npz and IDX files, read a row at a time.

namespace shapescope {

struct StoredArray {
    StoredFile file;
    ArrayLayout layout;

    /// Its name in a .npz; empty for an array that is a file.
    std::string name() const;
    Index rows() const { return layout.shape[0]; }
};

/// A member of a .npz that has no rows to read.
struct UnreadMember {
    /// Names it and says why.
    Error error;
    /// It may well have rows, but of a kind that is not read.
    bool hasRows = false;
};

struct StoredArrays {
    /// At least one.
    std::vector<StoredArray> arrays;
    std::vector<UnreadMember> unread;
};

/// Going by its first bytes, it is a .npy file.
bool isNpy(std::string_view head);
/// The arrays that have rows, from their headers alone. Throws Error, naming the cause.
StoredArrays arraysIn(const std::string& path);

class ArrayRows {
public:
    explicit ArrayRows(StoredArray array);

    /// There is one more. Throws code::FileCorrupt, naming the row, if the file is cut off.
    Tensor next();

private:
    StoredArray m_array;
    ByteReader m_reader;
    ArrayLayout m_row;
    /// An array in Fortran's order has no rows that lie together, so it is read at once.
    std::optional<Tensor> m_whole;
    Index m_index = 0;
};

} // namespace shapescope
