#include "core/formats/encoding.h"

#include "core/base/text.h"
#include "core/base/utf8.h"

#include <iconv.h>

#include <algorithm>

namespace shapescope {
namespace {

/// Encodings are named as in Python, which spells a few of them in its own way.
std::string iconvName(const std::string& encoding) {
    constexpr std::pair<std::string_view, std::string_view> spellings[] = {{"latin-1", "latin1"},
                                                                           {"utf-8-sig", "utf-8"},
                                                                           {"utf-16-le", "utf-16le"},
                                                                           {"utf-16-be", "utf-16be"},
                                                                           {"mac-roman", "macintosh"}};
    std::string name = lowered(encoding);
    std::ranges::replace(name, '_', '-');
    for (const auto& [python, own] : spellings)
        if (name == python)
            return std::string(own);
    return name;
}

class DecodingStream : public ByteStream {
public:
    DecodingStream(ByteReader encoded, const std::string& encoding)
        : m_encoded(std::move(encoded)), m_encoding(encoding),
          m_converter(iconv_open("UTF-8", iconvName(encoding).c_str())) {
        if (reinterpret_cast<std::intptr_t>(m_converter) == -1)
            throw Error(code::InvalidArgument, "There is no encoding called {}", excerpt(encoding))
                .blaming(valueOf("encoding"))
                .helping("Common ones are utf-16, cp1252 and latin-1");
    }
    DecodingStream(const DecodingStream&) = delete;
    ~DecodingStream() override { iconv_close(m_converter); }

    std::size_t read(char* target, std::size_t most) override {
        while (m_ready.empty() && !m_encoded.ahead(1).empty())
            convertBlock();
        const std::size_t count = m_ready.copy(target, most);
        m_ready.remove_prefix(count);
        return count;
    }

private:
    static constexpr std::size_t longestCharacter = 16;

    void convertBlock() {
        const std::string_view input = m_encoded.ahead(longestCharacter);
        char* from = const_cast<char*>(input.data());
        char* to = m_block.data();
        std::size_t unread = input.size(), unused = m_block.size();
        iconv(m_converter, &from, &unread, &to, &unused);
        if (unread == input.size())
            throw Error(code::FileCorrupt, "{} is not in {}: byte {} starts {}", m_encoded.name(), m_encoding,
                        grouped(m_offset), excerpt(input.substr(0, 8)))
                .blaming(valueOf("encoding"));
        m_ready = {m_block.data(), m_block.size() - unused};
        m_offset += static_cast<std::int64_t>(input.size() - unread);
        m_encoded.skip(input.size() - unread);
    }

    ByteReader m_encoded;
    std::string m_encoding;
    iconv_t m_converter;
    std::string m_block = std::string(64 << 10, '\0');
    std::string_view m_ready;
    std::int64_t m_offset = 0;
};

} // namespace

ByteReader decoded(ByteReader encoded, const std::string& encoding) {
    std::string name = encoded.name();
    return {std::make_unique<DecodingStream>(std::move(encoded), encoding), std::move(name)};
}

std::optional<std::string> transcoded(std::string_view text, const std::string& from, const std::string& to) {
    const iconv_t converter = iconv_open(iconvName(to).c_str(), iconvName(from).c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        return std::nullopt;
    std::string result(4 * text.size() + 16, '\0');
    char* input = const_cast<char*>(text.data());
    char* output = result.data();
    std::size_t unread = text.size(), unused = result.size();
    const bool isExact = iconv(converter, &input, &unread, &output, &unused) == 0 &&
                         iconv(converter, nullptr, nullptr, &output, &unused) == 0;
    iconv_close(converter);
    result.resize(result.size() - unused);
    return isExact ? std::optional(std::move(result)) : std::nullopt;
}

bool isUtf16(std::string_view head) {
    return head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF");
}

std::optional<Error> whyNotUtf8(ByteReader reader, std::size_t bytes) {
    const auto advice = [](std::string_view encoding) {
        return fmt::format("Save it as UTF-8, or read it with a table stage and name its encoding, as in "
                           "encoding = \"{}\"",
                           encoding);
    };
    if (isUtf16(reader.peek(2)))
        return Error(code::FileCorrupt, "{} is text in UTF-16", reader.name()).helping(advice("utf-16"));
    const std::string_view head = reader.peek(bytes);
    // The last character may be cut in two.
    const std::size_t margin = head.size() == bytes ? 3 : 0;
    for (std::string_view rest = head; rest.size() > margin;) {
        if (static_cast<unsigned char>(rest[0]) < 0x80) {
            rest.remove_prefix(1);
        } else if (takeCharacter(rest) == invalidCharacter) {
            const std::string_view before = head.substr(0, head.size() - rest.size());
            const std::string_view line = head.substr(before.find_last_of("\r\n") + 1);
            return Error(code::FileCorrupt, "Line {} of {} is not in UTF-8: it has {}",
                         grouped(std::ranges::count(before, '\n') + 1), reader.name(),
                         excerpt(line.substr(0, line.find_first_of("\r\n"))))
                .helping(advice("cp1252"));
        }
    }
    return std::nullopt;
}

} // namespace shapescope
