#include "core/stages/sources/file_arguments.h"

#include "core/base/text.h"
#include "core/ops/records/records.h"
#include "core/stages/support.h"

namespace shapescope::sources {
namespace {

constexpr Index mostProbedFiles = 64;
constexpr Index mostOpenFiles = 512;

std::string compressionName(const Call& call) {
    const Value& written = call["compression_type"];
    if (!written.is(Value::Kind::Tensor) || written.symbol().dtype() != DType::String || written.symbol().rank() > 0)
        return written.isNone() ? "" : call.text("compression_type");
    if (!written.symbol().constant())
        throw unsupported("a compression_type that is known only while running");
    return std::string(written.symbol().constant()->stringAt());
}

} // namespace

std::optional<Compression> compressionArgument(const Call& call) {
    const std::string name = compressionName(call);
    for (const Compression compression : {Compression::None, Compression::Gzip, Compression::Zlib})
        if (name == nameOf(compression))
            return compression;
    if (name == "SNAPPY")
        throw unsupported("files compressed with Snappy");
    return std::nullopt;
}

Error unknownCompression(const Call& call) {
    return Error(code::InvalidArgument, "compression_type must be 'GZIP', 'ZLIB' or '', but is {}",
                 excerpt(compressionName(call)))
        .blaming(valueOf("compression_type"));
}

void requireUncompressed(const std::string& path, Compression readAs) {
    if (const Compression actual = compressionOf(path); readAs == Compression::None && actual != readAs)
        throw Error(code::WrongCompression, "{} is compressed with {}, but is read as it is", path, nameOf(actual))
            .helping(fmt::format("Pass compression_type='{}'", nameOf(actual)));
}

std::size_t cycleArgument(const Call& call) {
    const Index count = call.optionalInteger("num_parallel_reads").value_or(1);
    if (count == 0 || count < -1)
        throw Error(code::InvalidArgument, "num_parallel_reads must be at least 1, but is {}", count)
            .blaming(valueOf("num_parallel_reads"));
    if (count > mostOpenFiles)
        throw unsupported("reading more than " + counted(mostOpenFiles, "file") + " side by side");
    return static_cast<std::size_t>(std::max<Index>(count, 1));
}

FileArguments::FileArguments(Call& call)
    : m_call(call), m_symbol(call["filenames"].isDataset() ? datasetArgument(call, "filenames")
                                                           : records::fileNames(call, "filenames")) {
    if (m_symbol.kind() != TensorKind::Dataset)
        return;
    const ElementType& element = m_symbol.type().dataset->element;
    if (element.structure.kind != Structure::Kind::Leaf || element.components[0].dtype != DType::String)
        throw Error(code::DTypeMismatch, "{} needs a dataset of file names, but its elements are {}", call.title(),
                    element.text())
            .blaming(dtypeOf("filenames"));
    if (element.components[0].rank() > 0)
        throw Error(code::RankMismatch, "{} needs one file name in each element, but gets {}", call.title(),
                    element.text())
            .blaming(rankOf("filenames"));
}

std::vector<SourceFile> FileArguments::known() const {
    std::vector<SourceFile> files;
    const Tensor* names = m_symbol.type().isDense() ? m_symbol.constant() : nullptr;
    for (Index i = 0; names && i < std::min(names->size(), mostProbedFiles); ++i)
        files.push_back(
            {files.size(), std::string(names->stringAt(i)), m_call.environment().resolve(names->stringAt(i))});
    return files;
}

void FileArguments::foresee(const std::function<void(const SourceFile&)>& probe) const {
    try {
        for (const SourceFile& file : known())
            probe(file);
    } catch (Error& error) {
        blameSource(error, "filenames");
        m_call.foresee(error);
    }
}

void FileArguments::warnIfCompressed(const SourceFile& file, Compression readAs) const {
    if (readAs != Compression::None || compressionOf(file.path) != Compression::Gzip)
        return;
    Error warning =
        Error(code::WrongCompression, "{} is compressed with GZIP, so its records will be compressed bytes", file.name)
            .helping("Pass compression_type='GZIP'");
    blameSource(warning, "filenames");
    m_call.tracer().report(Finding::Kind::Warning, Fault(warning, m_call.step()));
}

DatasetPtr FileArguments::dataset(FileSource source, const Tensor& value) {
    source.parameter = "filenames";
    if (value.dtype() == DType::Variant)
        source.listing = datasetIn(value);
    else
        for (const Bytes& name : value.values<Bytes>())
            source.names.emplace_back(name.view());
    return datasetFrom(std::move(source));
}

} // namespace shapescope::sources
