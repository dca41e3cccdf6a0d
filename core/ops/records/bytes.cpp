#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/formats/npy.h"
#include "core/formats/tensor_proto.h"
#include "core/ops/array/support.h"
#include "core/ops/python/support.h"
#include "core/ops/records/records.h"
#include "core/ops/strings/strings.h"
#include "core/trace/plugins/libraries/described_tensor.h"

#include <zlib.h>

#include <cstring>

// Files as strings, and strings as tensors.

namespace shapescope::records {
namespace {

Value withPathsAsText(const Call& call, const Value& value) {
    if (!value.isSequence())
        return value.typeName() == "Path" ? python::pythonText(call, value) : value;
    Values items;
    for (const Value& item : value.items())
        items.push_back(withPathsAsText(call, item));
    return Value::list(std::move(items));
}

Value readWholeFile(Call& call) {
    if (const Value* name = call["filename"].findOpaque(); name && name->opaque().reason == python::describedTensor)
        return array::doomed(call, {}, {DType::String, {}},
                             Error(code::FileMissing, "Python has put a description of a tensor into this file name, "
                                                      "and not its value, so there is no such file")
                                 .helping("Build the name with tf.strings.join and tf.strings.as_string")
                                 .blaming(valueOf("filename")));
    const Symbol name = call.tensor("filename", DType::String);
    call.requireRank("filename", name, 0);
    return call.emit({name}, {DType::String, {}},
                     [](Frame& in) {
                         requireRank("filename", in[0], 0);
                         try {
                             return Tensor::scalar(fileBytes(in.environment().resolve(in[0].stringAt())));
                         } catch (Error& error) {
                             throw std::move(error).blaming(valueOf("filename"));
                         }
                     },
                     {Effect::Deferred});
}

Value matchFiles(Call& call) {
    const Symbol patterns = call.tensor("pattern", DType::String);
    call.requireRank("pattern", patterns, 0, 1);
    return call.emit({patterns}, {DType::String, {Dim::unknown("It depends on the files that are there")}},
                     [](Frame& in) { return matchingFiles(in.environment(), in[0]); }, {Effect::Deferred});
}

/// Strings as the rows of an array.
struct RawLayout {
    DType dtype;
    bool bigEndian;

    /// `bytes` holds `length` bytes for each item of `strings`.
    Tensor decode(const Tensor& strings, Index length, const Bytes& bytes) const {
        Shape shape = strings.shape();
        shape.append(length / static_cast<Index>(itemSize(dtype)));
        if (!bigEndian && dtype != DType::Bool)
            return Tensor::over(dtype, shape, bytes);
        return ArrayLayout{dtype, shape, itemSize(dtype), bigEndian}.decode(bytes);
    }
    /// Each string cut or padded to `length`.
    Tensor decodeFitted(const Tensor& strings, Index length) const {
        Tensor all = Tensor::zeros(DType::UInt8, {strings.size(), length});
        for (Index i = 0; i < strings.size(); ++i)
            strings.stringAt(i).copy(all.mutableData<char>() + i * length, length);
        return decode(strings, length, all.bytes());
    }
    void requireWholeItems(Index length, const ParameterRef& parameter) const {
        if (length % static_cast<Index>(itemSize(dtype)) != 0)
            throw Error(code::RecordSize, "{} cannot be read as {}, which takes {} each", counted(length, "byte"),
                        nameOf(dtype), itemSize(dtype))
                .blaming(valueOf("out_type"))
                .blaming(valueOf(parameter));
    }
};

Tensor decodeEqual(const RawLayout& layout, const Tensor& strings) {
    const Index length = strings.size() == 0 ? 0 : std::ssize(strings.stringAt());
    layout.requireWholeItems(length, "input_bytes");
    if (strings.size() == 1)
        return layout.decode(strings, length, *strings.data<Bytes>());
    for (const Bytes& other : strings.values<Bytes>())
        if (std::ssize(other) != length)
            throw Error(code::ShapeMismatch, "decode_raw needs strings of one length, but gets {} and {}",
                        grouped(length), counted(std::ssize(other), "byte"))
                .blaming(rankOf("input_bytes"))
                .blaming(valueOf("input_bytes"))
                .helping("Decode before batching, or pass fixed_length");
    return layout.decodeFitted(strings, length);
}

Value decodePadded(Call& call, const Symbol& strings, const RawLayout& layout) {
    const Symbol length = call.tensor("fixed_length", DType::Int32);
    const Dim size = length.constant() && length.rank() == 0
                         ? Dim(length.constant()->integerAt() / static_cast<Index>(itemSize(layout.dtype)))
                         : Dim::unknown("fixed_length is known only while running");
    return call.emit({strings, length}, {layout.dtype, strings.shape() + StaticShape{size}},
                     [layout](Frame& in) {
                         requireRank("fixed_length", in[1], 0);
                         if (in[1].integerAt() <= 0)
                             throw Error(code::InvalidArgument, "fixed_length must be at least 1, but is {}",
                                         in[1].integerAt())
                                 .blaming(valueOf("fixed_length"));
                         layout.requireWholeItems(in[1].integerAt(), "fixed_length");
                         return layout.decodeFitted(in[0], in[1].integerAt());
                     },
                     {.keepsHalves = true});
}

Value decodeRaw(Call& call) {
    const Symbol strings = call.tensor("input_bytes", DType::String);
    const RawLayout layout{call.dtype("out_type"), !call.flag("little_endian")};
    const DType dtype = layout.dtype;
    const bool isPadded = call.has("fixed_length");
    if (!(isPadded ? isReal(dtype) : isPlain(dtype)) || dtype == DType::UInt32 || dtype == DType::UInt64)
        throw Error(code::DTypeNotAllowed, "decode_raw cannot give {}", nameOf(dtype)).blaming(valueOf("out_type"));
    if (isPadded)
        return decodePadded(call, strings, layout);
    const StaticShape shape = strings.shape() + StaticShape{Dim::unknown("It depends on the length of the string")};
    return call.emit({strings}, {dtype, shape}, [layout](Frame& in) { return decodeEqual(layout, in[0]); },
                     {.keepsHalves = true});
}

Bytes inflated(const Bytes& packed, const std::string& compression) {
    z_stream zlib{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data())),
                  .avail_in = static_cast<uInt>(packed.size())};
    if (inflateInit2(&zlib, compression == "GZIP" ? MAX_WBITS + 16 : MAX_WBITS) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&zlib, inflateEnd);
    std::string plain;
    int status = Z_OK;
    while (status == Z_OK) {
        if (plain.size() > Buffer::maxSize / 4)
            throw Error(code::LimitExceeded, "The string unpacks to more than {} GiB", Buffer::maxSize >> 32);
        plain.resize(plain.size() * 2 + 4096);
        zlib.next_out = reinterpret_cast<Bytef*>(plain.data()) + zlib.total_out;
        zlib.avail_out = static_cast<uInt>(plain.size() - zlib.total_out);
        status = inflate(&zlib, Z_NO_FLUSH);
    }
    if (status != Z_STREAM_END && status != Z_BUF_ERROR)
        throw Error(code::WrongCompression, "{} is not compressed with {}", excerpt(packed.view(), 20), compression)
            .blaming(valueOf("compression_type"));
    return Bytes(std::string_view(plain).substr(0, zlib.total_out));
}

Value decodeCompressed(Call& call) {
    const Symbol input = call.tensor("bytes", DType::String);
    return call.emit({input}, {DType::String, input.shape()}, [compression = call.text("compression_type")](Frame& in) {
        if (!compression.empty() && compression != "GZIP" && compression != "ZLIB")
            throw Error(code::InvalidArgument, "compression_type must be 'GZIP', 'ZLIB' or '', but is {}",
                        excerpt(compression))
                .blaming(valueOf("compression_type"));
        return compression.empty()
                   ? in[0]
                   : strings::eachString(in[0], [&](const Bytes& packed) { return inflated(packed, compression); });
    });
}

Value parseTensor(Call& call) {
    const DType dtype = call.dtype("out_type");
    const TensorType type{dtype, StaticShape::unknownRank("The shape is stored in the string")};
    return call.emit({call.tensor("serialized", DType::String)}, type,
                     [dtype](Frame& in) {
                         requireRank("serialized", in[0], 0);
                         const std::optional<Tensor> tensor = decodeTensor(*in[0].data<Bytes>());
                         if (!tensor)
                             throw Error(code::FileCorrupt, "{} was not written by tf.io.serialize_tensor",
                                         excerpt(in[0].stringAt(), 30))
                                 .blaming(valueOf("serialized"))
                                 .helping("Bytes from tobytes() are read with tf.io.decode_raw");
                         if (tensor->dtype() != dtype)
                             throw Error(code::DTypeMismatch,
                                         "parse_tensor is asked for {}, but the string holds {} {}", nameOf(dtype),
                                         nameOf(tensor->dtype()), tensor->shape().text())
                                 .blaming(valueOf("out_type"));
                         return *tensor;
                     },
                     {.keepsHalves = true});
}

} // namespace

Symbol fileNames(Call& call, const ParameterRef& parameter) {
    return call.convert(withPathsAsText(call, call[parameter]), parameter, DType::String);
}

Tensor matchingFiles(const Environment& environment, const Tensor& patterns) {
    requireRank(0, patterns, 0, 1);
    std::vector<Bytes> paths;
    for (const Bytes& pattern : patterns.values<Bytes>()) {
        environment.noteReading(environment.locate(pattern.view()));
        for (const std::string& path : matchingPaths(environment.base, std::string(pattern.view())))
            paths.emplace_back(path);
    }
    std::sort(paths.begin(), paths.end());
    return Tensor::vector(paths);
}

void defineBytes(const Definer& define) {
    define.as(OpKind::ReadFile)
        .tolerant("tf.io.read_file tf.compat.v1.read_file", "filename, name=None", "The bytes of a whole file.",
                  readWholeFile);
    define.function("tf.io.matching_files tf.compat.v1.matching_files", "pattern, name=None",
                    "The paths that match a pattern.", matchFiles);
    define.as(OpKind::DecodeRaw)
        .function("tf.io.decode_raw tf.compat.v1.decode_raw",
                  "input_bytes, out_type, little_endian=True, fixed_length=None, name=None",
                  "Reads the bytes of each string as a vector of numbers.", decodeRaw);
    define.function("tf.io.decode_compressed tf.compat.v1.decode_compressed", "bytes, compression_type='', name=None",
                    "Unpacks each string, from GZIP or ZLIB.", decodeCompressed);
    define.function("tf.io.serialize_tensor tf.compat.v1.serialize_tensor", "tensor, name=None",
                    "A tensor with its dtype and shape, as one string.", [](Call& call) {
                        return call.emit({call.tensor("tensor")}, {DType::String, {}},
                                         [](Frame& in) { return Tensor::string(encodeTensor(in[0])); },
                                         {.keepsHalves = true});
                    });
    define.as(OpKind::ParseTensor)
        .function("tf.io.parse_tensor tf.compat.v1.parse_tensor", "serialized, out_type, name=None",
                  "The tensor that serialize_tensor wrote.", parseTensor);
}

} // namespace shapescope::records
