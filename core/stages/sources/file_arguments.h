#pragma once

#include "core/formats/byte_reader.h"
#include "core/stages/sources/file_source.h"

// The parameters that TensorFlow's readers of files share.

namespace shapescope::sources {

inline const Field filenamesField{"filenames", Field::Kind::Path, "The file to read, or a list of files.", "''"};
inline const Field compressionField{
    "compression_type", Field::Kind::Choice, "How the files are compressed.", "", {"", "GZIP", "ZLIB"}};

/// From compression_type. Nothing for a name that TensorFlow does not know.
std::optional<Compression> compressionArgument(const Call& call);
Error unknownCompression(const Call& call);
/// Throws code::WrongCompression if a file that could not be read as it is turns out to be compressed.
void requireUncompressed(const std::string& path, Compression readAs);

/// How many files are read side by side, from num_parallel_reads.
std::size_t cycleArgument(const Call& call);

/// The parameter `filenames`: strings, or a dataset of them.
class FileArguments {
public:
    explicit FileArguments(Call& call);

    const Symbol& symbol() const { return m_symbol; }
    /// The first few, if they are known while tracing.
    std::vector<SourceFile> known() const;
    /// Reports what `probe` throws for any of those as certain to happen.
    void foresee(const std::function<void(const SourceFile&)>& probe) const;
    /// Warns of a compressed file that would be read as it is without an error.
    void warnIfCompressed(const SourceFile& file, Compression readAs) const;
    /// `source` with the files that `value`, the value of `symbol()`, names.
    static DatasetPtr dataset(FileSource source, const Tensor& value);

private:
    Call& m_call;
    Symbol m_symbol;
};

} // namespace shapescope::sources
