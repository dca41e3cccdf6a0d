#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/strings/strings.h"

#include <re2/re2.h>
#include <unicase.h>

#include <cstdlib>
#include <map>

// Changing and measuring each string.

namespace shapescope::strings {
namespace {

Bytes withAsciiCase(std::string_view text, bool toUpper) {
    const Buffer changed(text.size());
    std::ranges::transform(text, changed.data(), [first = toUpper ? 'a' : 'A'](char byte) {
        return static_cast<char>(static_cast<unsigned char>(byte - first) < 26 ? byte ^ ('a' - 'A') : byte);
    });
    return {changed, {changed.data(), text.size()}};
}

/// Each stretch of bytes that is no character becomes one replacement character, as in ICU.
Bytes withUnicodeCase(std::string_view text, bool toUpper) {
    std::string valid;
    while (!text.empty()) {
        const char32_t point = takeCharacter(text);
        appendUtf8(valid, point == invalidCharacter ? 0xFFFD : point);
    }
    std::size_t length = 0;
    const std::unique_ptr<std::uint8_t, decltype(&std::free)> changed(
        (toUpper ? u8_toupper : u8_tolower)(reinterpret_cast<const std::uint8_t*>(valid.data()), valid.size(), nullptr,
                                            nullptr, nullptr, &length),
        std::free);
    if (!changed)
        throw std::bad_alloc();
    return Bytes({reinterpret_cast<const char*>(changed.get()), length});
}

Value changeCase(Call& call, bool toUpper) {
    const std::string encoding = call.text("encoding");
    if (!encoding.empty() && encoding != "utf-8")
        throw Error(code::InvalidArgument, "encoding must be '' or 'utf-8', but is {}", excerpt(encoding))
            .blaming(valueOf("encoding"));
    return emitEach(call, [toUpper, isAscii = encoding.empty()](const Bytes& text) {
        const bool isPlain =
            isAscii || std::ranges::all_of(text.view(), [](unsigned char byte) { return byte < 0x80; });
        return isPlain ? withAsciiCase(text.view(), toUpper) : withUnicodeCase(text.view(), toUpper);
    });
}

bool startsCharacter(char byte) {
    return !continuesCharacter(byte);
}

Value length(Call& call) {
    return emitEach(call, [inCharacters = countsCharacters(call)](const Bytes& text) {
        return static_cast<std::int32_t>(inCharacters ? std::ranges::count_if(text.view(), startsCharacter)
                                                      : std::ssize(text));
    });
}

/// The offset of the character `count` after the one at `offset`, or the end.
std::size_t advanced(std::string_view text, std::size_t offset, Index count) {
    for (; count > 0 && offset < text.size(); --count)
        while (++offset < text.size() && !startsCharacter(text[offset])) {
        }
    return offset;
}

Bytes piece(const Bytes& whole, Index position, Index count, bool inCharacters) {
    const std::string_view text = whole.view();
    const Index size = inCharacters ? std::ranges::count_if(text, startsCharacter) : std::ssize(text);
    if (position < -size || position > size)
        throw Error(code::IndexOutOfRange, "There is no position {} in {}", position, excerpt(text))
            .blaming(valueOf("pos"))
            .blaming(valueOf("input"));
    position += position < 0 ? size : 0;
    if (!inCharacters)
        return whole.part(text.substr(position, count));
    const std::size_t start = advanced(text, 0, position);
    return whole.part(text.substr(start, advanced(text, start, count) - start));
}

Value substring(Call& call) {
    const Symbol strings = call.tensor("input", DType::String);
    const auto [position, count] = call.matchedTensors("pos", "len");
    dtypes::indices.require(call, "pos", position);
    const auto differ = [](const auto& first, const auto& second) {
        return Error(code::ShapeMismatch, "pos and len need one shape, but have {} and {}", first.text(), second.text())
            .blaming(rankOf("len"))
            .blaming(rankOf("pos"));
    };
    if (!position.shape().compatibleWith(count.shape()))
        throw differ(position.shape(), count.shape());
    const Broadcasting broadcasting{call.title(), "input", "pos"};
    return call.emit({strings, position, count}, {DType::String, broadcasting.shape(strings.shape(), position.shape())},
                     [broadcasting, differ, inCharacters = countsCharacters(call)](Frame& in) {
                         if (in[1].shape() != in[2].shape())
                             throw differ(in[1].shape(), in[2].shape());
                         Tensor result =
                             Tensor::allocate(DType::String, broadcasting.shape(in[0].shape(), in[1].shape()));
                         // The position in an operand of the item that meets item `i` of the result.
                         const auto meeting = [&](const Tensor& operand, Index i) {
                             Index at = 0;
                             for (int back = 1; back <= operand.rank(); i /= result.dim(result.rank() - back++))
                                 at += i % result.dim(result.rank() - back) % operand.dim(operand.rank() - back) *
                                       operand.shape().count(operand.rank() - back + 1, operand.rank());
                             return at;
                         };
                         for (Index i = 0; i < result.size(); ++i)
                             result.mutableData<Bytes>()[i] =
                                 piece(in[0].data<Bytes>()[meeting(in[0], i)], in[1].integerAt(meeting(in[1], i)),
                                       in[2].integerAt(meeting(in[2], i)), inCharacters);
                         return result;
                     });
}

/// Valid until this thread asks for another. Threads that shared a pattern would wait for RE2's lock on it.
const RE2& compiledPattern(const Tensor& text) {
    constexpr std::size_t mostKept = 64;
    thread_local std::map<std::string, RE2, std::less<>> kept;
    requireRank("pattern", text, 0);
    auto found = kept.find(text.stringAt());
    if (found == kept.end()) {
        if (kept.size() == mostKept)
            kept.clear();
        const std::string source(text.stringAt());
        found = kept.try_emplace(source, source, RE2::Quiet).first;
    }
    if (!found->second.ok())
        throw Error(code::InvalidArgument, "{} is no regular expression of RE2: {}", excerpt(text.stringAt()),
                    found->second.error())
            .blaming(valueOf("pattern"));
    return found->second;
}

Value regexReplace(Call& call) {
    const Symbol strings = call.tensor("input", DType::String), text = scalarString(call, "pattern");
    return call.emit({strings, text, scalarString(call, "rewrite")}, {DType::String, strings.shape()},
                     [everywhere = call.flag("replace_global")](Frame& in) {
                         const RE2& pattern = compiledPattern(in[1]);
                         requireRank("rewrite", in[2], 0);
                         const std::string rewrite(in[2].stringAt());
                         return eachString(in[0], [&](const Bytes& item) {
                             std::string result(item.view());
                             const bool changed = everywhere ? RE2::GlobalReplace(&result, pattern, rewrite) > 0
                                                             : RE2::Replace(&result, pattern, rewrite);
                             return changed ? Bytes(result) : item;
                         });
                     });
}

Value regexMatch(Call& call) {
    const Symbol strings = call.tensor("input", DType::String), text = scalarString(call, "pattern");
    return call.emit({strings, text}, {DType::Bool, strings.shape()}, [](Frame& in) {
        return eachString(in[0], [&pattern = compiledPattern(in[1])](const Bytes& item) {
            return RE2::FullMatch({item.data(), item.size()}, pattern);
        });
    });
}

} // namespace

void defineEdits(const Definer& define) {
    define.elementwise("tf.strings.lower", "input, encoding='', name=None",
                       "In small letters; beyond ASCII only with encoding='utf-8'.",
                       [](Call& call) { return changeCase(call, false); });
    define.elementwise("tf.strings.upper", "input, encoding='', name=None",
                       "In capitals; beyond ASCII only with encoding='utf-8'.",
                       [](Call& call) { return changeCase(call, true); });
    define.elementwise(
        "tf.strings.strip tf.compat.v1.string_strip", "input, name=None", "Without the white space at either end.",
        [](Call& call) { return emitEach(call, [](const Bytes& text) { return text.part(trimmed(text.view())); }); });
    define.elementwise("tf.strings.length", "input, unit='BYTE', name=None", "The length of each string.", length);
    define.as(OpKind::Substring)
        .elementwise("tf.strings.substr tf.compat.v1.substr", "input, pos, len, unit='BYTE', name=None",
                     "A part of each string.", substring);
    define.as(OpKind::ReplaceText)
        .elementwise("tf.strings.regex_replace tf.compat.v1.regex_replace",
                     "input, pattern, rewrite, replace_global=True, name=None",
                     "Replaces what matches a regular expression.", regexReplace);
    define.as(OpKind::Compare)
        .elementwise("tf.strings.regex_full_match", "input, pattern, name=None",
                     "Whether all of a string matches a regular expression.", regexMatch);
}

} // namespace shapescope::strings
