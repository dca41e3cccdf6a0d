#pragma once

#include "core/base/error.h"
#include "core/formats/archive.h"
#include "core/tensor/tensor.h"

// CIFAR-10 and CIFAR-100, in the binary and the Python edition.

namespace shapescope {

/// Three planes of 32 by 32, red first.
inline constexpr Index cifarPixelBytes = 3072;

/// One file of records.
struct CifarFile {
    StoredFile stored;
    bool isPickled = false;
    /// 1 in CIFAR-10; 2 in CIFAR-100, the coarse label first.
    int labelBytes = 1;
    Index count = 0;
    /// Why a read will fail after `count` records.
    std::optional<Error> flaw;
    /// It has CIFAR-10's layout and more than its ten classes, as an export may.
    bool hasOtherClasses = false;
};

/// What a path stands for.
struct CifarSet {
    /// At least one, and all of one kind.
    std::vector<CifarFile> files;
    /// "train" or "test", if the path is a folder or an archive.
    std::string split;
    /// From the name files, else the usual ones.
    std::vector<std::string> fineNames;
    /// Empty for CIFAR-10.
    std::vector<std::string> coarseNames;
};

/// `path` is one file of records, or a folder or an archive of them. An empty `split` means "train" where there is one,
/// else "test". Throws Error, naming the cause.
CifarSet findCifar(const std::string& path, const std::string& split = {});
/// The name is one that CIFAR's files of records have.
bool isCifarName(std::string_view fileName);
/// The folder holds such files, or its one folder named after CIFAR does.
bool isCifarFolder(const std::string& path);

std::vector<std::string> usualCifar10Names();
std::vector<std::string> usualCifar100Names(bool coarse);

struct CifarRecord {
    Tensor image; ///< uint8 [32, 32, 3]
    Index fine = 0;
    Index coarse = 0;
};

/// Throws Error, naming the file and the record.
class CifarReader {
public:
    explicit CifarReader(CifarFile file);

    /// Nothing at the end.
    std::optional<CifarRecord> next();

private:
    CifarFile m_file;
    ByteReader m_reader;
    Index m_index = 0;
    // Of a pickle.
    Tensor m_pixels;
    Tensor m_fine;
    Tensor m_coarse;
};

/// Looks into one file of records; `size` is its length, or -1 if that is not known.
CifarFile describeCifarFile(StoredFile stored, ByteReader& content, Index size);

} // namespace shapescope
