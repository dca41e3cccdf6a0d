#include "core/formats/npy.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/archive.h"

#include <charconv>

namespace shapescope {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

char kindOf(DType dtype) {
    if (isInteger(dtype))
        return isUnsigned(dtype) ? 'u' : 'i';
    return dtype == DType::Bool ? 'b' : isFloating(dtype) ? 'f' : isComplex(dtype) ? 'c' : 'S';
}

/// The header is a Python dict; this is its text from the value under `key` on.
std::string_view valueUnder(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    return colon == std::string_view::npos ? std::string_view() : trimmed(header.substr(colon + 1));
}

Tensor decodeStrings(const ArrayLayout& layout, const Bytes& bytes) {
    Tensor result = Tensor::allocate(DType::String, layout.shape);
    for (Index i = 0; i < result.size(); ++i) {
        std::string_view item = bytes.view().substr(i * layout.itemBytes, layout.itemBytes);
        std::string narrow;
        if (layout.wideCharacters) {
            for (std::size_t at = 0; at < item.size(); at += 4)
                appendUtf8(narrow, littleEndian<char32_t>(item.data() + at));
            item = narrow;
        }
        item = item.substr(0, item.find_last_not_of('\0') + 1);
        result.mutableData<Bytes>()[i] = layout.wideCharacters ? Bytes(item) : bytes.part(item);
    }
    return result;
}

Bytes swapped(const Bytes& bytes, std::size_t width) {
    const Bytes copy(bytes.view());
    for (std::size_t at = 0; at < copy.size(); at += width)
        std::reverse(copy.owner().data() + at, copy.owner().data() + at + width);
    return copy;
}

Tensor rowMajor(const Tensor& stored) {
    Tensor result = Tensor::allocate(stored.dtype(), stored.shape());
    for (Index i = 0; i < result.size(); ++i) {
        Index from = 0;
        Index rest = i;
        for (int axis = stored.rank() - 1; axis >= 0; rest /= stored.dim(axis--))
            from = from * stored.dim(axis) + rest % stored.dim(axis);
        copyItems(result, i, stored, from, 1);
    }
    return result;
}

} // namespace

ArrayLayout ArrayLayout::of(std::string_view description, const Shape& shape, const std::string& file) {
    ArrayLayout layout{.shape = shape, .itemBytes = 0, .bigEndian = description.starts_with('>')};
    const std::string_view item =
        description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
    if (item.starts_with('O'))
        throw unsupported(fmt::format("the array of Python objects in {}, since loading those runs code", file));
    if (item.size() > 1)
        std::from_chars(item.data() + 1, item.data() + item.size(), layout.itemBytes);
    layout.wideCharacters = item.starts_with('U');
    layout.dtype = DType::Bool;
    while (layout.dtype != DType::String &&
           (!item.starts_with(kindOf(layout.dtype)) || itemSize(layout.dtype) != layout.itemBytes))
        layout.dtype = static_cast<DType>(static_cast<int>(layout.dtype) + 1);
    if (layout.dtype == DType::String && !item.starts_with('S') && !layout.wideCharacters)
        throw unsupported(fmt::format("the NumPy dtype {} in {}", excerpt(description), file));
    bool isImpossible = __builtin_mul_overflow(layout.itemBytes, layout.wideCharacters ? 4 : 1, &layout.itemBytes);
    auto bytes = static_cast<Index>(std::max<std::size_t>(layout.itemBytes, 1));
    for (const Index size : shape)
        isImpossible |= size < 0 || __builtin_mul_overflow(bytes, std::max<Index>(size, 1), &bytes);
    if (isImpossible || bytes < 0)
        throw Error(code::FileCorrupt, "{} is damaged: it claims an array of shape {}", file, shape.text());
    return layout;
}

Tensor ArrayLayout::decode(const Bytes& bytes) const {
    const std::size_t width = wideCharacters ? 4 : dtype == DType::String ? 1 : itemBytes / (isComplex(dtype) ? 2 : 1);
    const Bytes native = bigEndian && width > 1 ? swapped(bytes, width) : bytes;
    Tensor stored = dtype == DType::String ? decodeStrings(*this, native)
                    : dtype == DType::Bool ? castTo(Tensor::over(DType::UInt8, shape, native), dtype)
                                           : Tensor::over(dtype, shape, native);
    return columnMajor && shape.rank() > 1 ? rowMajor(stored) : stored;
}

ArrayLayout readNpyHeader(ByteReader& reader) {
    const std::string_view head = reader.peek(12);
    if (head.size() < 12 || !head.starts_with(magic))
        throw Error(code::FileCorrupt, "{} {}", reader.name(), head.empty() ? "is empty" : "is no .npy file");
    const bool isShort = head[magic.size()] == 1;
    const std::size_t length = isShort ? littleEndian<std::uint16_t>(&head[8]) : littleEndian<std::uint32_t>(&head[8]);
    reader.skip(isShort ? 10 : 12);
    const Bytes header = reader.take(length);
    const std::string_view item = valueUnder(header.view(), "descr");
    const std::string_view sizes = valueUnder(header.view(), "shape");
    if (item.starts_with('['))
        throw unsupported("the array of records in " + reader.name());
    if (header.size() < length || item.empty() || !sizes.starts_with('('))
        throw Error(code::FileCorrupt, "The header of {} is cut off or damaged", reader.name());
    Shape shape;
    for (const std::string_view piece : split(sizes.substr(1, sizes.find(')') - 1), ',')) {
        if (const std::string_view digits = trimmed(piece); !digits.empty()) {
            Index size = -1;
            std::from_chars(digits.data(), digits.data() + digits.size(), size);
            shape.append(size);
        }
    }
    ArrayLayout layout = ArrayLayout::of(item.substr(1, item.find(item[0], 1) - 1), shape, reader.name());
    layout.columnMajor = valueUnder(header.view(), "fortran_order").starts_with("True");
    return layout;
}

Tensor readArray(ByteReader& reader, const ArrayLayout& layout) {
    if (layout.byteSize() > Buffer::maxSize)
        throw Error(code::LimitExceeded, "The array of shape {} in {} is larger than the limit of {} GiB",
                    layout.shape.text(), reader.name(), Buffer::maxSize >> 30);
    const Bytes bytes = reader.take(layout.byteSize());
    if (bytes.size() < layout.byteSize())
        throw Error(code::FileCorrupt, "{} is cut off: {} {} needs {}, and there are {}", reader.name(),
                    nameOf(layout.dtype), layout.shape.text(), counted(static_cast<Index>(layout.byteSize()), "byte"),
                    grouped(std::ssize(bytes)));
    // An archive verifies its checksum on reaching the end of a member.
    reader.peek(1);
    return layout.decode(bytes);
}

Tensor readNpy(const std::string& path) {
    ByteReader reader(path);
    return readArray(reader, readNpyHeader(reader));
}

std::vector<std::pair<std::string, Tensor>> readNpz(const std::string& path, const SkippedArray& skipped) {
    std::vector<std::pair<std::string, Tensor>> arrays;
    forEachMember(path, [&](const std::string& member, Index, ByteReader& content) {
        if (!member.ends_with(".npy"))
            return;
        const std::string name = member.substr(0, member.size() - 4);
        try {
            arrays.emplace_back(name, readArray(content, readNpyHeader(content)));
        } catch (const Error& error) {
            if (error.code != code::Unsupported || !skipped)
                throw;
            skipped(name, error.message);
        }
    });
    return arrays;
}

std::string npyHeader(DType dtype, const Shape& shape, std::size_t stringBytes) {
    constexpr std::size_t longestSize = 21;
    const std::size_t bytes = dtype == DType::String ? stringBytes : itemSize(dtype);
    std::string sizes;
    for (const Index size : shape)
        sizes += fmt::format("{}, ", size);
    const std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                         dtype == DType::String || bytes == 1 ? '|' : '<', kindOf(dtype), bytes, sizes);
    // The items start at a multiple of 64.
    const std::size_t length = (96 + longestSize * shape.rank() + 63) / 64 * 64 - 10;
    return fmt::format("{}\1{}{}{}{:<{}}\n", magic, '\0', static_cast<char>(length), static_cast<char>(length >> 8),
                       text, length - 1);
}

} // namespace shapescope
