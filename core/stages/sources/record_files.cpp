#include "core/base/text.h"
#include "core/formats/tfrecord.h"
#include "core/ops/python/support.h"
#include "core/stages/sources/file_arguments.h"
#include "core/stages/sources/sources.h"
#include "core/stages/support.h"

#include <filesystem>

// The sources that give one string for each record of a file.

namespace shapescope::sources {
namespace {

class StringRecords : public RecordReader {
public:
    StringRecords(const SourceFile& file, Compression compression)
        : reader(file.path, compression), compression(compression) {}

    bool next(Element& element) final {
        std::optional<Bytes> record = read();
        if (record)
            element.components.push_back(m_strings.make(std::move(*record)));
        return record.has_value();
    }

    void nextColumns(Columns& columns, Index most) final {
        auto* records = columns.components.emplace_back(Tensor::allocate(DType::String, {most})).mutableData<Bytes>();
        for (std::optional<Bytes> record; columns.count() < most && (record = read()); countInto(columns))
            records[columns.count()] = std::move(*record);
    }

protected:
    virtual std::optional<Bytes> read() = 0;

    ByteReader reader;
    Compression compression;

private:
    ScalarSupply m_strings;
};

class Lines : public StringRecords {
public:
    using StringRecords::StringRecords;

    std::optional<Bytes> read() override { return reader.line(); }
};

class TfRecords : public StringRecords {
public:
    using StringRecords::StringRecords;

    std::optional<Bytes> read() override {
        if (position == 0 && !isTfRecord(reader.ahead(64)))
            requireUncompressed(reader.name(), compression);
        return readTfRecord(reader, position);
    }
};

struct FixedLayout {
    Index record = 0;
    Index header = 0;
    Index footer = 0;

    static FixedLayout of(const Tensor& record, const Tensor& header, const Tensor& footer) {
        return {checkedCount(record, "record_bytes", 1), checkedCount(header, "header_bytes", 0),
                checkedCount(footer, "footer_bytes", 0)};
    }

    /// Of a file of that size. Throws unless it is whole.
    Index count(const std::string& path, Index size) const {
        const Index body = std::max<Index>(size - header, -1) - footer;
        if (body >= 0 && body % record == 0)
            return body / record;
        if (body < 0)
            throw Error(code::RecordSize, "{} has {}, fewer than its header and footer take", path,
                        counted(size, "byte"))
                .blaming(valueOf(header > 0 ? "header_bytes" : "footer_bytes"));
        std::string help = "Check the size of a record, with its label, and any header; or the file is cut off";
        for (Index distance = 16; distance > 0 && record > 64; --distance)
            for (const Index other : {record - distance, record + distance})
                if (body % other == 0)
                    help = fmt::format("Records of {} bytes would fit exactly", other);
        throw Error(code::RecordSize, "{} has {}{}, which is {} of {} with {} left over", path, counted(body, "byte"),
                    body == size ? "" : " between its header and footer", counted(body / record, "record"),
                    counted(record, "byte"), grouped(body % record))
            .blaming(valueOf("record_bytes"))
            .helping(help);
    }
};

class FixedRecords : public StringRecords {
public:
    FixedRecords(const SourceFile& file, Compression compression, const FixedLayout& layout)
        : StringRecords(file, compression), m_layout(layout) {
        if (const Index size = fileSize(file.path); compression == Compression::None) {
            if ((size - layout.header - layout.footer) % layout.record != 0)
                requireUncompressed(file.path, compression);
            layout.count(file.path, size);
        }
        reader.skip(layout.header);
    }

    std::optional<Bytes> read() override {
        const auto needed = static_cast<std::size_t>(m_layout.record) + m_layout.footer;
        const std::size_t left = reader.ahead(needed).size();
        if (left >= needed)
            return reader.take(m_layout.record);
        m_layout.count(reader.name(), m_layout.header + position * m_layout.record + static_cast<Index>(left));
        return std::nullopt;
    }

private:
    FixedLayout m_layout;
};

const ElementType strings = ElementType::single({DType::String, {}});

Value emitStrings(Call& call, const FileArguments& files, RecordPlace::Unit unit, const Opener& open) {
    files.foresee([&](const SourceFile& file) {
        Element first;
        open(file)->next(first);
    });
    const FileSource source{
        .step = call.step(), .unit = unit, .open = open, .cycle = cycleArgument(call), .hasColumns = true};
    return emitDataset(call, {files.symbol()}, {strings},
                       [source](Frame& in) { return FileArguments::dataset(source, in[0]); });
}

Value traceLines(Call& call) {
    const FileArguments files(call);
    const std::optional<Compression> compression = compressionArgument(call);
    if (!compression)
        return emitUnreadable(call, strings, Finding::Kind::Foreseen, unknownCompression(call));
    files.foresee([&](const SourceFile& file) { files.warnIfCompressed(file, *compression); });
    return emitStrings(call, files, RecordPlace::Unit::Line,
                       [compression](const SourceFile& file) { return std::make_unique<Lines>(file, *compression); });
}

std::string unwrittenNote(std::string_view name) {
    return fmt::format("Shapescope writes none of a script's files, so {} stays as it is", name);
}

Value traceWriter(Call& call) {
    call.note(code::SkippedInput, unwrittenNote(python::pythonText(call, call["path"])));
    throw unsupported("writing TFRecord files in a script");
}

bool isWrittenByScript(const Call& call, const SourceFile& file) {
    return std::ranges::any_of(call.tracer().trace().findings, [&](const Finding& finding) {
        return finding.fault.message == unwrittenNote(file.name);
    });
}

Value traceTfRecords(Call& call) {
    // TensorFlow takes a name that it does not know for no compression.
    const Compression compression = compressionArgument(call).value_or(Compression::None);
    const FileArguments files(call);
    for (const SourceFile& file : files.known())
        if (std::error_code ignored; isWrittenByScript(call, file) && !std::filesystem::exists(file.path, ignored))
            return emitUnreadable(call, strings, Finding::Kind::Unsupported,
                                  Error(code::Unsupported,
                                        "{} is written by the script, and Shapescope writes none of its files",
                                        file.name)
                                      .helping("Run the script in Python once"));
    return emitStrings(call, files, RecordPlace::Unit::Record, [compression](const SourceFile& file) {
        return std::make_unique<TfRecords>(file, compression);
    });
}

Value traceFixedRecords(Call& call) {
    const FileArguments files(call);
    const std::vector<Symbol> inputs{files.symbol(), countArgument(call, "record_bytes"),
                                     countArgument(call, "header_bytes", 0), countArgument(call, "footer_bytes", 0)};
    // Here it takes such a name for GZIP.
    const Compression compression = compressionArgument(call).value_or(Compression::Gzip);
    DatasetType type{strings};
    if (std::ranges::all_of(std::span(inputs).subspan(1), &Symbol::constant)) {
        Index count = 0, filesMeasured = 0;
        files.foresee([&](const SourceFile& file) {
            const FixedLayout layout =
                FixedLayout::of(*inputs[1].constant(), *inputs[2].constant(), *inputs[3].constant());
            FixedRecords(file, compression, layout).read();
            if (compression == Compression::None)
                count += layout.count(file.path, fileSize(file.path)), ++filesMeasured;
        });
        if (filesMeasured > 0 && filesMeasured == files.symbol().constant()->size())
            type.cardinality.expected = count;
    }
    const FileSource source{.step = call.step(), .cycle = cycleArgument(call), .hasColumns = true};
    return emitDataset(call, inputs, type, [source, compression](Frame& in) {
        FileSource sized = source;
        sized.open = [compression, sizes = in.rest(1)](const SourceFile& file) {
            return std::make_unique<FixedRecords>(file, compression, FixedLayout::of(sizes[0], sizes[1], sizes[2]));
        };
        return FileArguments::dataset(std::move(sized), in[0]);
    });
}

} // namespace

void registerRecordFiles(Registry& registry) {
    using enum Field::Kind;
    constexpr auto group = StageInfo::Group::Source;
    const std::string plain = "filenames, compression_type=None, buffer_size=None, num_parallel_reads=None, name=None";
    registry.add({.name = "tf.data.TextLineDataset",
                  .parameters = plain,
                  .help = "Reads text files, a line at a time.",
                  .trace = traceLines,
                  .stage = StageInfo{"TextLineDataset", "Text lines", group, {filenamesField, compressionField}},
                  .semantics = OpKind::TextLines});
    registry.add({.name = "tf.data.TFRecordDataset",
                  .parameters = plain,
                  .help = "Reads the records of TFRecord files, and verifies their checksums.",
                  .trace = traceTfRecords,
                  .stage = StageInfo{"TFRecordDataset", "TFRecord", group, {filenamesField, compressionField}},
                  .semantics = OpKind::TfRecords});
    registry.add({.name = "tf.io.TFRecordWriter",
                  .aliases = {"tf.compat.v1.python_io.TFRecordWriter"},
                  .parameters = "path, options=None",
                  .help = "Writes nothing: the file is read as it lies on disk.",
                  .trace = traceWriter});
    registry.add({.name = "tf.data.FixedLengthRecordDataset",
                  .parameters = "filenames, record_bytes, header_bytes=None, footer_bytes=None, buffer_size=None, "
                                "compression_type=None, num_parallel_reads=None, name=None",
                  .help = "Cuts binary files into records of one size.",
                  .trace = traceFixedRecords,
                  .stage = StageInfo{"FixedLengthRecordDataset",
                                     "Fixed-length records",
                                     group,
                                     {filenamesField,
                                      {"record_bytes", Integer, "The size of one record.", "1"},
                                      {"header_bytes", Integer, "Skipped at the start of each file."},
                                      {"footer_bytes", Integer, "Skipped at the end of each file."},
                                      compressionField}},
                  .semantics = OpKind::FixedRecords});
}

} // namespace shapescope::sources
