#include "core/formats/array_file.h"

#include "core/base/text.h"
#include "core/formats/idx.h"

namespace shapescope {
namespace {

constexpr std::string_view memberEnding = ".npy";

ArrayLayout readHeader(ByteReader& reader) {
    const bool isNamedIdx = lowered(reader.name()).find("-ubyte") != std::string::npos;
    return isIdx(reader.peek(4)) || (isNamedIdx && !isNpy(reader.peek(6))) ? readIdxHeader(reader)
                                                                           : readNpyHeader(reader);
}

} // namespace

std::string StoredArray::name() const {
    return file.member.substr(0, file.member.size() - std::min(file.member.size(), memberEnding.size()));
}

bool isNpy(std::string_view head) {
    return head.starts_with("\x93NUMPY");
}

StoredArrays arraysIn(const std::string& path) {
    std::vector<StoredArray> arrays;
    std::vector<UnreadMember> unread;
    std::optional<Error> refusal;
    if (ByteReader reader = StoredFile{path}.open(); !reader.peek(2).starts_with("PK")) {
        arrays.push_back({{path}, readHeader(reader)});
    } else {
        forEachMember(path, [&](const std::string& member, Index, ByteReader& content) {
            try {
                // Of members with one name, NumPy reads the last and an archive's reader the first.
                if (std::ranges::any_of(arrays, [&](const StoredArray& array) { return array.file.member == member; }))
                    throw Error(code::FileCorrupt, "{} holds two members called {}", path, excerpt(member));
                if (member.ends_with(memberEnding))
                    arrays.push_back({{path, member}, readNpyHeader(content)});
                else
                    unread.push_back({{code::SkippedInput, "{} is not read: it is no array", excerpt(member)}});
            } catch (const Error& error) {
                if (error.code != code::Unsupported)
                    throw;
                refusal = error;
                const std::string name = excerpt(StoredArray{{path, member}}.name());
                unread.push_back({Error(code::SkippedInput, "The array {} is not read: {}", name, error.message)
                                      .helping("Save it as numbers or strings, with astype"),
                                  true});
            }
        });
    }
    const auto isScalar = [](const StoredArray& array) { return array.layout.shape.rank() == 0; };
    for (const StoredArray& array : arrays)
        if (isScalar(array))
            unread.push_back({{code::SkippedInput, "The array {} is not read: it has no rows", excerpt(array.name())}});
    std::erase_if(arrays, isScalar);
    if (arrays.empty())
        throw refusal.value_or(Error(code::FileCorrupt, "{} holds no array with rows", path));
    return {std::move(arrays), std::move(unread)};
}

ArrayRows::ArrayRows(StoredArray array) : m_array(std::move(array)), m_reader(m_array.file.open()) {
    if (readHeader(m_reader).shape != m_array.layout.shape)
        throw Error(code::FileCorrupt, "{} has changed since it was opened", m_reader.name());
    if (m_array.layout.columnMajor)
        m_whole = readArray(m_reader, m_array.layout);
    m_row = m_array.layout;
    m_row.shape = m_row.shape.slice(1);
}

Tensor ArrayRows::next() {
    if (m_whole)
        return m_whole->row(m_index++);
    const auto cutOff = [&] {
        return Error(code::FileCorrupt, "{} is cut off or damaged at record {} of its {}", m_reader.name(),
                     grouped(m_index), grouped(m_array.rows()))
            .helping("Download or copy the file again");
    };
    Bytes bytes;
    try {
        bytes = m_reader.take(m_row.byteSize());
        // The checksum of a compressed file follows its last row.
        if (m_index + 1 == m_array.rows())
            m_reader.peek(1);
    } catch (const Error& error) {
        throw error.code == code::FileCorrupt ? cutOff() : error;
    }
    if (bytes.size() < m_row.byteSize())
        throw cutOff();
    ++m_index;
    return m_row.decode(bytes);
}

} // namespace shapescope
