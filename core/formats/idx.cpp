#include "core/formats/idx.h"

#include "core/base/error.h"
#include "core/formats/archive.h"

namespace shapescope {
namespace {

/// NumPy's description of an item, by the type byte; empty if IDX has no such type.
std::string_view itemDescription(char type) {
    constexpr std::string_view descriptions[] = {">u1", ">i1", "", ">i2", ">i4", ">f4", ">f8"};
    return type >= 0x08 && type <= 0x0E ? descriptions[type - 0x08] : "";
}

} // namespace

bool isIdx(std::string_view head) {
    return head.size() >= 4 && head[0] == 0 && head[1] == 0 && !itemDescription(head[2]).empty() && head[3] > 0 &&
           head[3] <= Shape::maxRank;
}

ArrayLayout readIdxHeader(ByteReader& reader) {
    const Bytes magic = reader.take(4);
    if (!isIdx(magic.view()))
        throw Error(code::FileCorrupt, "{} {}", reader.name(), magic.empty() ? "is empty" : "is no IDX file");
    Shape shape;
    while (shape.rank() < magic.view()[3]) {
        const Bytes size = reader.take(4);
        if (size.size() < 4)
            throw Error(code::FileCorrupt, "The header of {} is cut off", reader.name());
        shape.append(__builtin_bswap32(littleEndian<std::uint32_t>(size.data())));
    }
    return ArrayLayout::of(itemDescription(magic.view()[2]), shape, reader.name());
}

Tensor readIdx(const std::string& path) {
    ByteReader reader = StoredFile{path}.open();
    return readArray(reader, readIdxHeader(reader));
}

} // namespace shapescope
