#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/archive.h"
#include "core/formats/npy.h"
#include "core/inspect/writers/writers.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <cstring>
#include <exception>

// A zip archive holds one array after another, so the columns wait in a file, in blocks, until the run has ended.

namespace shapescope::writers {
namespace {

/// A file without a name, beside the output, which vanishes however the program ends.
class Spool {
public:
    explicit Spool(std::string output) : m_output(std::move(output)) {
        std::string name = m_output + ".XXXXXX";
        const int descriptor = mkstemp(name.data());
        require(descriptor >= 0 && unlink(name.c_str()) == 0);
        m_file.reset(fdopen(descriptor, "w+b"));
        require(m_file != nullptr);
    }

    struct Block {
        Index offset;
        std::size_t size;
    };

    /// All blocks are written before the first is read.
    Block write(std::string_view bytes) {
        require(std::fwrite(bytes.data(), 1, bytes.size(), m_file.get()) == bytes.size());
        return {std::exchange(m_size, m_size + std::ssize(bytes)), bytes.size()};
    }
    std::string read(const Block& block) {
        std::string bytes(block.size, '\0');
        require(std::fseek(m_file.get(), block.offset, SEEK_SET) == 0 &&
                std::fread(bytes.data(), 1, block.size, m_file.get()) == block.size);
        return bytes;
    }

private:
    void require(bool succeeded) const {
        if (!succeeded)
            throw cannotWrite(m_output);
    }

    std::string m_output;
    FilePtr m_file;
    Index m_size = 0;
};

/// Entries that are stored as they are, as np.savez writes them.
class Zip {
public:
    explicit Zip(const std::string& path) : m_file(path) {
        archive_write_set_format_zip(m_archive.get());
        archive_write_zip_set_compression_store(m_archive.get());
        archive_write_set_bytes_in_last_block(m_archive.get(), 1);
        archive_write_set_bytes_per_block(m_archive.get(), 1 << 20);
        require(archive_write_open(m_archive.get(), this, nullptr, store, nullptr));
    }

    void begin(const std::string& name, std::size_t size) {
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
        const Utf8Names names;
        archive_entry_set_pathname(entry.get(), name.c_str());
        archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
        require(archive_write_header(m_archive.get(), entry.get()));
    }
    void write(std::string_view bytes) { require(archive_write_data(m_archive.get(), bytes.data(), bytes.size())); }
    void commit() {
        require(archive_write_close(m_archive.get()));
        m_file.commit();
    }

private:
    static la_ssize_t store(archive* /*archive*/, void* self, const void* bytes, std::size_t size) {
        Zip& zip = *static_cast<Zip*>(self);
        try {
            zip.m_file.write({static_cast<const char*>(bytes), size});
            return static_cast<la_ssize_t>(size);
        } catch (const Error&) {
            zip.m_failure = std::current_exception();
            return -1;
        }
    }
    void require(la_ssize_t status) const {
        if (m_failure)
            std::rethrow_exception(m_failure);
        if (status < 0)
            throw Error(code::WriteFailed, "Cannot write the archive: {}", archive_error_string(m_archive.get()));
    }

    AtomicFile m_file;
    std::exception_ptr m_failure;
    std::unique_ptr<archive, int (*)(archive*)> m_archive{archive_write_new(), archive_write_free};
};

class Array {
public:
    Array(Spool& spool, std::size_t blockSize, const Column& column, bool isBatch)
        : m_name(column.name), m_dtype(column.type.dtype == DType::BFloat16 ? DType::Float32 : column.type.dtype),
          m_joins(isBatch && column.type.rank() != 0), m_spool(spool), m_blockSize(blockSize) {
        if (!column.type.isDense())
            throw Error(code::WriteFailed, "A .npz file holds dense arrays, but {} is {}", m_name, column.type.text())
                .helping("Pad it with padded_batch, to_tensor() or tf.sparse.to_dense, or write .tfrecord or .jsonl");
        for (const StaticShape row = column.type.shape.slice(m_joins); const Dim& dim : row.dims())
            m_row.append(std::max<Index>(dim.size, 0));
    }

    void add(const Tensor& given) {
        const Tensor tensor = castTo(given, m_dtype);
        const bool joins = m_joins && tensor.rank() > 0;
        const Shape row = tensor.shape().slice(joins);
        if (m_rows > 0 && row != m_row)
            throw Error(code::WriteFailed, "An array needs rows of one shape, but {} has {} at first and {} after {}",
                        m_name, m_row.text(), row.text(), counted(m_rows, "row"))
                .helping("Pad all elements to one fixed shape, or write .tfrecord or .jsonl");
        m_row = row;
        m_rows += joins ? tensor.dim(0) : 1;
        if (m_dtype != DType::String) {
            for (std::size_t at = 0; at < tensor.byteSize(); at += m_blockSize)
                append(tensor.bytes().view().substr(at, m_blockSize));
            return;
        }
        // Each string follows its size, in one block.
        for (const Bytes& text : tensor.values<Bytes>()) {
            if (text.view().ends_with('\0'))
                throw Error(code::WriteFailed, "NumPy drops the zero bytes at the end of a string, but {} holds {}",
                            m_name, excerpt(text.view()))
                    .helping(
                        "Turn it into bytes first, with tf.io.decode_raw(x, tf.uint8), or write .tfrecord or .jsonl");
            const std::size_t size = text.size();
            m_longest = std::max(m_longest, size);
            m_waiting.append(reinterpret_cast<const char*>(&size), sizeof size);
            append(text.view());
        }
    }

    void moveInto(Zip& zip) {
        const Shape shape = m_row.inserted(0, m_rows);
        const std::string header = npyHeader(m_dtype, shape, m_longest);
        const std::size_t size = shape.count() * (m_dtype == DType::String ? m_longest : itemSize(m_dtype));
        zip.begin(m_name + ".npy", header.size() + size);
        zip.write(header);
        for (const Spool::Block& block : m_blocks)
            writeItems(zip, m_spool.read(block));
        writeItems(zip, m_waiting);
    }

private:
    void append(std::string_view bytes) {
        m_waiting += bytes;
        if (m_waiting.size() < m_blockSize)
            return;
        m_blocks.push_back(m_spool.write(m_waiting));
        m_waiting.clear();
    }

    void writeItems(Zip& zip, std::string_view block) const {
        if (m_dtype != DType::String)
            return zip.write(block);
        std::string padded;
        for (std::size_t size = 0; !block.empty(); block.remove_prefix(sizeof size + size)) {
            std::memcpy(&size, block.data(), sizeof size);
            padded.assign(block.substr(sizeof size, size)).resize(m_longest);
            zip.write(padded);
        }
    }

    std::string m_name;
    DType m_dtype;
    bool m_joins;
    Spool& m_spool;
    std::size_t m_blockSize;
    std::vector<Spool::Block> m_blocks;
    std::string m_waiting;
    Shape m_row;
    Index m_rows = 0;
    std::size_t m_longest = 1;
};

class NpzWriter : public Writer {
public:
    NpzWriter(const std::string& path, const Columns& columns, bool areBatches) : m_zip(path), m_spool(path) {
        const std::size_t blockSize = std::max<std::size_t>((1 << 20) / columns.size(), 2 << 10);
        for (const Column& column : columns)
            m_arrays.emplace_back(m_spool, blockSize, column, areBatches);
    }

    void add(std::span<const Tensor> components) override {
        for (std::size_t i = 0; i < components.size(); ++i)
            m_arrays[i].add(components[i]);
    }
    void commit() override {
        for (Array& array : m_arrays)
            array.moveInto(m_zip);
        m_zip.commit();
    }

private:
    Zip m_zip;
    Spool m_spool;
    std::vector<Array> m_arrays;
};

} // namespace

WriterPtr npzWriter(const std::string& path, const Columns& columns, bool areBatches) {
    return std::make_unique<NpzWriter>(path, columns, areBatches);
}

} // namespace shapescope::writers
