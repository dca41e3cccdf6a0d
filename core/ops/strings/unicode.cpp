#include "core/base/text.h"
#include "core/formats/utf8.h"
#include "core/ops/strings/strings.h"
#include "core/tensor/composite.h"

namespace shapescope::strings {
namespace {

/// UTF-8, and what to do with anything that is not.
class Codec {
public:
    explicit Codec(const Call& call)
        : m_errors(call.text("errors")), m_replacement(static_cast<char32_t>(call.integer("replacement_char"))) {
        if (const std::string encoding = lowered(call.text(1)); encoding != "utf-8" && encoding != "utf8")
            throw unsupported("the encoding " + excerpt(call.text(1)));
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

    /// `make` gives the item for each character.
    template <typename Make>
    Tensor decode(const Tensor& strings, bool replacesControls, Make make) const {
        std::vector<decltype(make(char32_t{}))> items;
        std::vector<Index> ends{0};
        for (const Bytes& text : storedValues(strings).values<Bytes>()) {
            for (std::string_view rest = text.view(); !rest.empty();) {
                const char32_t point = takeCharacter(rest);
                if (const auto kept = mended(point, point == invalidCharacter || (replacesControls && point < 0x20)))
                    items.push_back(make(*kept));
            }
            ends.push_back(std::ssize(items));
        }
        return splitValue(strings, ends, Tensor::vector(items));
    }

private:
    std::string m_errors;
    char32_t m_replacement;
};

TensorType charactersType(const Call& call, const Symbol& strings, DType dtype) {
    requireKnownRank(call, "input", strings);
    return splitType(strings, dtype, Dim::unknown("Each string has its own number of characters"));
}

Value decodeText(Call& call) {
    const Symbol strings = denseOrRagged(call, "input", DType::String);
    return call.emit({strings}, charactersType(call, strings, DType::Int32),
                     [codec = Codec(call), controls = call.flag("replace_control_characters")](Frame& in) {
                         return codec.decode(in[0], controls,
                                             [](char32_t point) { return static_cast<std::int32_t>(point); });
                     });
}

Value splitText(Call& call) {
    const Symbol strings = denseOrRagged(call, "input", DType::String);
    const auto split = [codec = Codec(call)](const Tensor& texts) {
        return codec.decode(texts, false, [](char32_t point) {
            std::string text;
            appendUtf8(text, point);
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
    requireKnownRank(call, "input", points);
    call.requireRank("input", points, 1, -1);
    if (points.type().isDense() && points.rank() > 2 && !points.shape().slice(0, points.rank() - 1).isFull())
        throw Error(code::StaticSizeUnknown, "unicode_encode needs to know all sizes but the last of {}",
                    points.type().text())
            .blaming(axisOf("input", -1));
    return emitJoinedRows(call, points, [codec = Codec(call)](const Tensor& row) {
        std::string text;
        for (const std::int32_t point : row.values<std::int32_t>())
            if (const auto kept = codec.mended(point, !isCharacter(point)))
                appendUtf8(text, *kept);
        return text;
    });
}

} // namespace

void defineUnicode(const Definer& define) {
    const std::string mending = "errors='replace', replacement_char=65533, ";
    define.function("tf.strings.unicode_decode",
                    "input, input_encoding, " + mending + "replace_control_characters=False, name=None",
                    "The number of each character of UTF-8 text.", decodeText);
    define.function("tf.strings.unicode_split", "input, input_encoding, " + mending + "name=None",
                    "Cuts UTF-8 text into characters.", splitText);
    define.function("tf.strings.unicode_encode", "input, output_encoding, " + mending + "name=None",
                    "UTF-8 text from the numbers of its characters.", encodeText);
}

} // namespace shapescope::strings
