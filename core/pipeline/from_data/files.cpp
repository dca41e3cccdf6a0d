#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/array_file.h"
#include "core/formats/cifar.h"
#include "core/formats/encoding.h"
#include "core/formats/idx.h"
#include "core/formats/listing.h"
#include "core/formats/pickle.h"
#include "core/formats/picture.h"
#include "core/formats/tfrecord.h"
#include "core/pipeline/from_data/proposals.h"

// Telling what a file is, and the pipelines that need no schema of it.

namespace shapescope::proposals {
namespace {

constexpr std::size_t headBytes = 4096;
constexpr std::size_t sampledTextBytes = 1 << 20;

constexpr std::string_view arrayEndings[] = {".npy", ".npz", "-ubyte", ".idx"};
constexpr std::string_view recordEndings[] = {".tfrecord", ".tfrecords", ".tfrec"};
constexpr std::string_view tableEndings[] = {".csv", ".tsv", ".tab"};
constexpr std::string_view archiveEndings[] = {".tar", ".tgz", ".zip"};

Bytes headOf(const Path& file) {
    const bool isZlib = compressionOf(file) == Compression::Zlib;
    try {
        return (isZlib ? ByteReader(file, Compression::Zlib) : StoredFile{file}.open()).take(isZlib ? 12 : headBytes);
    } catch (const Error&) {
        // A small compressed file may be cut off before that many bytes; its reader will say where.
        return ByteReader(file, compressionOf(file)).take(12);
    }
}

/// In lower case, without the ending of gzip.
std::string plainName(const Path& file) {
    const std::string name = lowered(file.filename().string());
    return name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name;
}

bool isText(std::string_view head) {
    const auto isControl = [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); };
    return std::ranges::count_if(head, isControl) * 32 <= std::ssize(head);
}

bool isWebPage(std::string_view head) {
    const std::string start = lowered(trimmed(head).substr(0, 14));
    return start == "<!doctype html" || start.starts_with("<html");
}

DataKind archiveKind(const Path& file) {
    if (plainName(file).ends_with(".npz"))
        return DataKind::Arrays;
    return plainName(file).ends_with(".xlsx") || plainName(file).ends_with(".ods") ? DataKind::Unknown
                                                                                   : DataKind::Cifar;
}

Pipeline forImage(const Path& file) {
    Pipeline pipeline{.base = file.parent_path(),
                      .stages = {{.op = "from_tensors", .arguments = {{"tensors", nameCode(file)}}}}};
    const Bytes head = headOf(file);
    addLoading(pipeline, "path", "path", false, isWebP(head.view()) || isTiff(head.view()));
    return pipeline;
}

} // namespace

DataKind kindOf(const Path& file) {
    const Bytes start = headOf(file);
    const std::string_view head = start.view();
    const std::string name = plainName(file);
    if (head.empty() || isWebPage(head))
        return DataKind::Unknown;
    if (isTfRecord(head) || hasEnding(name, recordEndings))
        return DataKind::Records;
    if (isNpy(head) || hasEnding(name, arrayEndings))
        return DataKind::Arrays;
    if (hasEnding(name, archiveEndings) || (head.size() > 12 && isArchive(file)))
        return archiveKind(file);
    // CIFAR's records have no mark, and may start as anything does.
    if (isPickle(head) || name.ends_with(".bin"))
        return DataKind::Cifar;
    if (isIdx(head))
        return DataKind::Arrays;
    if (hasEnding(name, pictureEndings) || isWebP(head) || isTiff(head) || (imageFormatOf(head) && !isText(head)))
        return DataKind::Image;
    // Within quotes, a table may hold any characters.
    if (hasEnding(name, tableEndings) && head.starts_with('"'))
        return DataKind::Table;
    if (isText(head) && !isUtf16(head) && !head.starts_with("%PDF"))
        return hasEnding(name, tableEndings) || isTabular(file) ? DataKind::Table : DataKind::Text;
    return isCifarName(name) ? DataKind::Cifar : DataKind::Unknown;
}

Error unknownData(const Path& file) {
    const Bytes start = headOf(file);
    const std::string_view head = start.view();
    const auto refusal = [&](std::string_view what, const char* help) {
        return Error(code::FileCorrupt, "{} is {}", file.string(), what).helping(help);
    };
    if (head.empty())
        return refusal("empty", "Save, copy or download it again");
    if (isWebPage(head))
        return refusal("a web page, not data", "A download may have saved an error page in place of the file");
    if (isUtf16(head))
        return *whyNotUtf8(readerOf(start, file), head.size());
    if (head.starts_with("PK") || head.starts_with("\xD0\xCF\x11\xE0"))
        return refusal("a spreadsheet", "Save it as CSV");
    if (hasEnding(plainName(file), tableEndings))
        return refusal(fmt::format("no text in UTF-8: it starts with {}", excerpt(head, 16)),
                       "If it is text in another encoding, read it with a table stage and set encoding");
    return refusal(fmt::format("in no format that Shapescope knows: it starts with {}", excerpt(head, 16)),
                   "It opens CIFAR, IDX, .npy, .npz, TFRecord, CSV, text and images. For records of one size, use the "
                   "stage FixedLengthRecordDataset");
}

Pipeline forFile(const Path& file, Inference extent) {
    switch (kindOf(file)) {
    case DataKind::Cifar: return forCifar(file);
    case DataKind::Arrays: return forArrays(file);
    case DataKind::Records: return forRecords({file}, extent);
    case DataKind::Image: return forImage(file);
    case DataKind::Table: return forTable(file);
    case DataKind::Text: return forText(file);
    case DataKind::Unknown: break;
    }
    throw unknownData(file);
}

Pipeline forCifar(const Path& path) {
    const CifarSet set = findCifar(path);
    Stage source{.op = "cifar", .arguments = {{"path", nameCode(path)}}};
    if (!set.split.empty())
        source.arguments.set("split", pythonQuoted(set.split));
    return {.base = path.parent_path(), .stages = {source}};
}

Pipeline forText(const Path& file) {
    Stage source{.op = "TextLineDataset", .arguments = {{"filenames", nameCode(file)}}};
    if (compressionOf(file) == Compression::Gzip)
        source.arguments.set("compression_type", "'GZIP'");
    const Bytes sample = StoredFile{file}.open().take(sampledTextBytes);
    std::string_view text = sample.view();
    if (text.find('\n') == std::string_view::npos && trimmed(text).find('\r') != std::string_view::npos)
        throw Error(code::FileCorrupt,
                    "The lines of {} end in carriage returns alone, which TensorFlow does not take for line ends",
                    file.string())
            .helping("Save it with Unix or Windows line ends");
    bool isPadded = text.starts_with(byteOrderMark);
    bool hasEmptyLines = text.size() == sampledTextBytes;
    text.remove_suffix(text.ends_with('\n'));
    for (std::string_view line : split(text, '\n')) {
        line.remove_suffix(line.ends_with('\r'));
        isPadded |= line.ends_with(' ');
        hasEmptyLines |= line.find_first_not_of(' ') == std::string_view::npos;
    }
    Pipeline pipeline{.base = file.parent_path(), .stages = {source}};
    if (isPadded) {
        pipeline.stages.push_back(mapStage(R"(lambda line: tf.strings.regex_replace(line, r'^\x{FEFF}| +$', ''))"));
        pipeline.stages.back().note = "Drops a byte order mark, and spaces at the end of a line";
    }
    if (hasEmptyLines)
        pipeline.stages.push_back({.op = "filter",
                                   .arguments = {{"predicate", "lambda line: tf.strings.length(line) > 0"}},
                                   .note = "Drops empty lines"});
    return pipeline;
}

} // namespace shapescope::proposals
