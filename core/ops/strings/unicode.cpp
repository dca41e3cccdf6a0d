#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/ops/array/support.h"
#include "core/ops/strings/strings.h"
#include "core/tensor/composite.h"

#include <map>

namespace shapescope::strings {
namespace {

enum class Encoding { Utf8, Utf16Big, Utf16Little, Utf32Big, Utf32Little, Latin1, Ascii };

Encoding inputEncoding(const Call& call) {
    using enum Encoding;
    static const std::map<std::string, Encoding> named = {
        {"utf8", Utf8},        {"utf16be", Utf16Big},    {"utf16le", Utf16Little},
        {"utf32be", Utf32Big}, {"utf32le", Utf32Little}, {"latin1", Latin1},
        {"iso88591", Latin1},  {"ascii", Ascii},         {"usascii", Ascii}};
    std::string name = lowered(call.text("input_encoding"));
    std::erase_if(name, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
    const auto found = named.find(name);
    if (found == named.end())
        throw unsupported("the encoding " + excerpt(call.text("input_encoding")));
    return found->second;
}

Encoding outputEncoding(const Call& call, const char* parameter) {
    const std::string name = call.text(parameter);
    if (name != "UTF-8" && name != "UTF-16-BE" && name != "UTF-32-BE")
        throw Error(code::InvalidArgument, "{} writes 'UTF-8', 'UTF-16-BE' or 'UTF-32-BE', but not {}", call.title(),
                    excerpt(name))
            .blaming(valueOf(parameter));
    return name == "UTF-8" ? Encoding::Utf8 : name == "UTF-16-BE" ? Encoding::Utf16Big : Encoding::Utf32Big;
}

/// Removes a number of `width` bytes, or all that is left if that is less.
char32_t takeUnit(std::string_view& text, std::size_t width, bool isLittle) {
    const std::string_view bytes = text.substr(0, width);
    text.remove_prefix(bytes.size());
    char32_t unit = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
        unit = unit << 8 | static_cast<unsigned char>(bytes[isLittle ? bytes.size() - 1 - i : i]);
    return bytes.size() == width ? unit : invalidCharacter;
}

/// As `takeCharacter`, in any encoding.
char32_t takeEncoded(std::string_view& text, Encoding encoding) {
    using enum Encoding;
    if (encoding == Utf8)
        return takeCharacter(text);
    const bool isLittle = encoding == Utf16Little || encoding == Utf32Little;
    const std::size_t width = encoding == Latin1 || encoding == Ascii           ? 1
                              : encoding == Utf16Big || encoding == Utf16Little ? 2
                                                                                : 4;
    const char32_t point = takeUnit(text, width, isLittle);
    if (width == 2 && point >= 0xD800 && point < 0xDC00) {
        std::string_view rest = text;
        const char32_t low = takeUnit(rest, width, isLittle);
        const bool isPair = low >= 0xDC00 && low <= 0xDFFF;
        if (isPair || low == invalidCharacter)
            text = rest;
        if (isPair)
            return 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00);
    }
    return isCharacter(point) && (encoding != Ascii || point < 0x80) ? point : invalidCharacter;
}

/// For the encodings that `outputEncoding` gives.
void appendEncoded(std::string& text, char32_t point, Encoding encoding) {
    if (encoding == Encoding::Utf8)
        return appendUtf8(text, point);
    const bool isPair = encoding == Encoding::Utf16Big && point > 0xFFFF;
    const char32_t units = isPair ? 0xD800DC00 | ((point - 0x10000) >> 10) << 16 | (point & 0x3FF) : point;
    for (int shift = isPair || encoding == Encoding::Utf32Big ? 24 : 8; shift >= 0; shift -= 8)
        text += static_cast<char>(units >> shift);
}

/// What to do with text that breaks its encoding.
class Codec {
public:
    explicit Codec(const Call& call)
        : m_errors(call.text("errors")), m_replacement(static_cast<char32_t>(call.integer("replacement_char"))) {
        if (m_errors != "replace" && m_errors != "ignore" && m_errors != "strict")
            throw Error(code::InvalidArgument, "errors must be 'replace', 'ignore' or 'strict', but is {}",
                        excerpt(m_errors))
                .blaming(valueOf("errors"));
    }

    /// The character itself, or what stands for one that is wrong; nothing if it is dropped.
    std::optional<char32_t> mended(char32_t point, bool isWrong) const {
        if (isWrong && m_errors == "strict")
            throw Error(code::InvalidArgument, "The text is not valid Unicode").blaming(valueOf("input"));
        return !isWrong ? std::optional(point) : m_errors == "replace" ? std::optional(m_replacement) : std::nullopt;
    }

    template <typename Visit>
    void forEachCharacter(std::string_view text, Encoding encoding, bool replacesControls, const Visit& visit) const {
        while (!text.empty()) {
            const char32_t point = takeEncoded(text, encoding);
            if (const auto kept = mended(point, point == invalidCharacter || (replacesControls && point < 0x20)))
                visit(*kept);
        }
    }

    /// `make` gives the item for each character.
    template <typename Make>
    Tensor decode(const Tensor& strings, Encoding encoding, bool replacesControls, Make make) const {
        std::vector<decltype(make(char32_t{}))> items;
        std::vector<Index> ends{0};
        for (const Bytes& text : storedValues(strings).values<Bytes>()) {
            forEachCharacter(text.view(), encoding, replacesControls,
                             [&](char32_t point) { items.push_back(make(point)); });
            ends.push_back(std::ssize(items));
        }
        return splitValue(strings, ends, Tensor::vector(items));
    }

private:
    std::string m_errors;
    char32_t m_replacement;
};

TensorType charactersType(const Call& call, const Symbol& strings, DType dtype) {
    array::requireKnownRank(call, "input", strings);
    return splitType(strings, dtype, Dim::unknown("Each string has its own number of characters"));
}

Value decodeText(Call& call) {
    const Symbol strings = denseOrRagged(call, "input", DType::String);
    return call.emit({strings}, charactersType(call, strings, DType::Int32),
                     [codec = Codec(call), from = inputEncoding(call),
                      controls = call.flag("replace_control_characters")](Frame& in) {
                         return codec.decode(in[0], from, controls,
                                             [](char32_t point) { return static_cast<std::int32_t>(point); });
                     });
}

Value splitText(Call& call) {
    const Symbol strings = denseOrRagged(call, "input", DType::String);
    const auto split = [codec = Codec(call), encoding = outputEncoding(call, "input_encoding")](const Tensor& texts) {
        return codec.decode(texts, encoding, false, [encoding](char32_t point) {
            std::string text;
            appendEncoded(text, point, encoding);
            return Bytes(text);
        });
    };
    const Tensor* known = strings.rank() == 0 && call.text("errors") != "strict" ? strings.staticValue() : nullptr;
    return call.emit({strings},
                     known ? TensorType{DType::String, split(*known).shape()}
                           : charactersType(call, strings, DType::String),
                     [split](Frame& in) { return split(in[0]); });
}

Value encodeText(Call& call) {
    const Symbol points = denseOrRagged(call, "input", DType::Int32);
    array::requireKnownRank(call, "input", points);
    call.requireRank("input", points, 1, -1);
    if (points.type().isDense() && points.rank() > 2 && !points.shape().slice(0, points.rank() - 1).isFull())
        throw Error(code::StaticSizeUnknown, "unicode_encode needs to know all sizes but the last of {}",
                    points.type().text())
            .blaming(axisOf("input", -1));
    return emitJoinedRows(call, points,
                          [codec = Codec(call), to = outputEncoding(call, "output_encoding")](const Tensor& row) {
                              std::string text;
                              for (const std::int32_t point : row.values<std::int32_t>())
                                  if (const auto kept = codec.mended(point, !isCharacter(point)))
                                      appendEncoded(text, *kept, to);
                              return text;
                          });
}

Value transcode(Call& call) {
    return emitEach(call, [codec = Codec(call), to = outputEncoding(call, "output_encoding"),
                           from = inputEncoding(call),
                           controls = call.flag("replace_control_characters")](const Bytes& given) {
        std::string text;
        codec.forEachCharacter(given.view(), from, controls, [&](char32_t point) { appendEncoded(text, point, to); });
        return Bytes(text);
    });
}

} // namespace

void defineUnicode(const Definer& define) {
    const std::string mending = "errors='replace', replacement_char=65533, ";
    define.with(Trait::SizedByData)
        .function("tf.strings.unicode_decode",
                  "input, input_encoding, " + mending + "replace_control_characters=False, name=None",
                  "The number of each character of a text.", decodeText);
    define.as(OpKind::SplitText)
        .function("tf.strings.unicode_split", "input, input_encoding, " + mending + "name=None",
                  "Cuts text into characters.", splitText);
    define.function("tf.strings.unicode_encode", "input, output_encoding, " + mending + "name=None",
                    "Text from the numbers of its characters.", encodeText);
    define.elementwise("tf.strings.unicode_transcode",
                       "input, input_encoding, output_encoding, " + mending +
                           "replace_control_characters=False, name=None",
                       "The same text in another encoding.", transcode);
}

} // namespace shapescope::strings
