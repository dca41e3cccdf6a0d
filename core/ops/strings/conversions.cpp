#include "core/base/text.h"
#include "core/formats/number_text.h"
#include "core/ops/strings/strings.h"

#include <farmhash.h>
#include <fmt/printf.h>

// Between strings and numbers.

namespace shapescope::strings {
namespace {

Value toNumber(Call& call) {
    const Symbol strings = call.tensor(0, DType::String);
    const DType dtype = call.dtype("out_type");
    if (!isReal(dtype) || itemSize(dtype) < 4)
        throw Error(code::DTypeNotAllowed, "to_number gives numbers of 32 or 64 bits, not {}", nameOf(dtype))
            .blaming(valueOf("out_type"));
    return call.emit({strings}, {dtype, strings.shape()}, [dtype](Frame& in) {
        Tensor result = Tensor::allocate(dtype, in[0].shape());
        for (Index i = 0; i < result.size(); ++i)
            if (const std::string_view text = in[0].stringAt(i); !parseNumber(text, result, i))
                throw Error(code::NotANumber, "{} cannot be read as {}", excerpt(text), nameOf(dtype))
                    .blaming(readsAs(DType::Float64, text) ? valueOf("out_type") : valueOf(0));
        return result;
    });
}

struct NumberFormat {
    Index precision = -1;
    Index width = -1;
    std::string fill;
    bool isScientific = false;
    bool isShortest = false;

    /// For printf.
    std::string specifier(DType dtype) const {
        const bool isFraction = isFloating(dtype) || isComplex(dtype);
        if ((precision >= 0 && !isFraction && dtype != DType::String) || ((isScientific || isShortest) && !isFraction))
            throw Error(code::InvalidArgument, "precision, scientific and shortest are for fractions, not for {}",
                        nameOf(dtype))
                .blaming(dtypeOf("input"));
        if (isScientific && isShortest)
            throw Error(code::InvalidArgument, "scientific and shortest cannot both be chosen")
                .blaming(valueOf("shortest"));
        if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos)
            throw Error(code::InvalidArgument, "fill must be one of ' ', '0', '+', '-' and '#', but is {}",
                        excerpt(fill))
                .blaming(valueOf("fill"));
        if (std::max(width, precision) > 10'000)
            throw unsupported("numbers written with more than 10,000 characters");
        return fmt::format("%{}{}{}{}", fill, width > 0 ? std::to_string(width) : "",
                           precision >= 0 ? fmt::format(".{}", precision) : "",
                           dtype == DType::String || dtype == DType::Bool ? 's'
                           : isInteger(dtype)                             ? (isUnsigned(dtype) ? 'u' : 'd')
                           : isShortest                                   ? 'g'
                           : isScientific                                 ? 'e'
                                                                          : 'f');
    }
};

std::string printed(const std::string& specifier, const Tensor& values, Index i) {
    if (values.dtype() == DType::Bool)
        return values.data<bool>()[i] ? "true" : "false";
    if (isInteger(values.dtype()))
        return fmt::sprintf(specifier, values.integerAt(i));
    if (isFloating(values.dtype()))
        return fmt::sprintf(specifier, values.realAt(i));
    const auto part = [&](Index at) {
        return values.dtype() == DType::Complex64 ? values.data<float>()[at] : values.data<double>()[at];
    };
    return fmt::format("({},{})", fmt::sprintf(specifier, part(2 * i)), fmt::sprintf(specifier, part(2 * i + 1)));
}

Value asString(Call& call) {
    const Symbol values = call.tensor("input");
    const NumberFormat format{call.integer("precision"), call.integer("width"), call.text("fill"),
                              call.flag("scientific"), call.flag("shortest")};
    return call.emit({values}, {DType::String, values.shape()}, [format](Frame& in) {
        const std::string specifier = format.specifier(in[0].dtype());
        if (in[0].dtype() == DType::String)
            return format.width <= 0 ? in[0] : eachString(in[0], [&](const Bytes& text) {
                return Bytes(fmt::sprintf(specifier, text.view()));
            });
        Tensor result = Tensor::allocate(DType::String, in[0].shape());
        for (Index i = 0; i < result.size(); ++i)
            result.mutableData<Bytes>()[i] = Bytes(printed(specifier, in[0], i));
        return result;
    });
}

/// MurmurHash64A, with TensorFlow's seed.
Index oldHashBucket(std::string_view text, Index buckets) {
    constexpr std::uint64_t multiplier = 0xc6a4a7935bd1e995;
    const auto stirred = [](std::uint64_t x) { return x ^ x >> 47; };
    std::uint64_t hash = 0xDECAFCAFFE ^ text.size() * multiplier;
    for (; !text.empty(); text.remove_prefix(std::min<std::size_t>(8, text.size()))) {
        std::uint64_t word = 0;
        text.copy(reinterpret_cast<char*>(&word), 8);
        hash = (hash ^ (text.size() < 8 ? word : stirred(word * multiplier) * multiplier)) * multiplier;
    }
    return static_cast<Index>(stirred(stirred(hash) * multiplier) % static_cast<std::uint64_t>(buckets));
}

Value toBucket(Call& call, Index (*bucketOf)(std::string_view, Index)) {
    const Index buckets = call.integer("num_buckets");
    if (buckets < 1)
        throw Error(code::InvalidArgument, "num_buckets must be at least 1, but is {}", buckets)
            .blaming(valueOf("num_buckets"));
    return emitEach(call, [=](const Bytes& text) { return bucketOf(text.view(), buckets); });
}

constexpr std::string_view base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

Bytes encodeBase64(std::string_view bytes, bool pads) {
    std::string text;
    for (std::size_t bit = 0; bit < bytes.size() * 8; bit += 6) {
        const auto byte = [&](std::size_t at) { return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0; };
        text += base64Digits[(byte(bit / 8) << 8 | byte(bit / 8 + 1)) >> (10 - bit % 8) & 63];
    }
    return Bytes(text.append(pads ? (4 - text.size() % 4) % 4 : 0, '='));
}

Bytes decodeBase64(const Bytes& written) {
    std::string_view text = written.view();
    if (text.size() % 4 == 0)
        text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('='));
    if (text.size() % 4 == 1 || text.find_first_not_of(base64Digits) != std::string_view::npos)
        throw Error(code::InvalidArgument,
                    "{} is not the web-safe Base64 that TensorFlow reads, with - and _ for + and /",
                    excerpt(written.view()))
            .blaming(valueOf("input"));
    std::string bytes;
    for (std::size_t bit = 0; bit + 8 <= text.size() * 6; bit += 8)
        bytes += static_cast<char>((base64Digits.find(text[bit / 6]) << 6 | base64Digits.find(text[bit / 6 + 1])) >>
                                   (4 - bit % 6));
    return Bytes(bytes);
}

} // namespace

Index hashBucket(std::string_view text, Index buckets) {
    return static_cast<Index>(util::Fingerprint64(text.data(), text.size()) % static_cast<std::uint64_t>(buckets));
}

void defineConversions(const Definer& define) {
    define.as(OpKind::ToNumber)
        .elementwise("tf.strings.to_number tf.compat.v1.string_to_number", "input, out_type=tf.float32, name=None",
                     "The number that each string spells.", toNumber);
    define.elementwise("tf.strings.as_string tf.as_string tf.compat.v1.dtypes.as_string",
                       "input, precision=-1, scientific=False, shortest=False, width=-1, fill='', name=None",
                       "Each number as text.", asString);
    define.as(OpKind::Hash)
        .elementwise("tf.strings.to_hash_bucket_fast tf.compat.v1.string_to_hash_bucket_fast",
                     "input, num_buckets, name=None", "A number below num_buckets for each string.",
                     [](Call& call) { return toBucket(call, hashBucket); });
    define.as(OpKind::Hash)
        .elementwise("tf.strings.to_hash_bucket tf.compat.v1.string_to_hash_bucket", "input, num_buckets, name=None",
                     "A number below num_buckets for each string, by an older hash.",
                     [](Call& call) { return toBucket(call, oldHashBucket); });
    define.elementwise("tf.io.encode_base64 tf.compat.v1.encode_base64", "input, pad=False, name=None",
                       "Each string in web-safe Base64.", [](Call& call) {
                           return emitEach(call, [pads = call.flag("pad")](const Bytes& bytes) {
                               return encodeBase64(bytes.view(), pads);
                           });
                       });
    define.elementwise("tf.io.decode_base64 tf.compat.v1.decode_base64", "input, name=None",
                       "The bytes that web-safe Base64 stands for.",
                       [](Call& call) { return emitEach(call, decodeBase64); });
    define.function("tf.compat.as_bytes", "bytes_or_text, encoding='utf-8'", "Python text as bytes.", [](Call& call) {
        return call.use("str.encode", {call[0], call[1]});
    });
    define.function("tf.compat.as_str tf.compat.as_text", "bytes_or_text, encoding='utf-8'", "Python bytes as text.",
                    [](Call& call) {
                        return call.use("bytes.decode", {call[0], call[1]});
                    });
}

} // namespace shapescope::strings
