#include "core/base/utf8.h"
#include "core/ops/python/support.h"
#include "core/trace/python/characters.h"

#include <re2/re2.h>

#include <algorithm>

// The methods of str and bytes.

namespace shapescope::python {
namespace {

constexpr std::string_view whitespace = " \t\n\r\v\f";

std::string both(std::string_view method) {
    return namesUnder("str. bytes.", method);
}

/// The text, with a plain space for each byte of the other characters that a `str` takes for space.
std::string withPlainSpaces(const Value& text) {
    static const RE2 rareSpace(R"(([\x1c-\x1f\x85]|[^\PZ ]))");
    std::string plain = text.text();
    re2::StringPiece rest(text.text()), space;
    while (text.is(Kind::Str) && RE2::FindAndConsume(&rest, rareSpace, &space))
        plain.replace(space.data() - text.text().data(), space.size(), space.size(), ' ');
    return plain;
}

std::vector<std::string> pieces(std::string_view text, std::string_view separator, Index most) {
    std::vector<std::string> found;
    for (;; --most) {
        const std::size_t end = most == 0 ? text.npos : text.find(separator);
        found.emplace_back(text.substr(0, end));
        if (end == text.npos)
            return found;
        text.remove_prefix(end + separator.size());
    }
}

/// `plain` is the text with plain spaces.
std::vector<std::string> wordsOf(std::string_view text, std::string_view plain, Index most) {
    std::vector<std::string> found;
    for (std::size_t start = 0, end = 0; (start = plain.find_first_not_of(whitespace, end)) != text.npos; --most) {
        end = most == 0 ? text.npos : plain.find_first_of(whitespace, start);
        found.emplace_back(text.substr(start, end - start));
    }
    return found;
}

Value splitLines(Call& call) {
    static const RE2 ofText(R"((\r\n|[\n-\r\x1c-\x1e\x85\x{2028}\x{2029}]))"), ofBytes(R"((\r\n|[\n\r]))", RE2::Latin1);
    Values lines;
    re2::StringPiece rest(call[0].text()), lineEnd;
    while (!rest.empty()) {
        const char* start = rest.data();
        if (!RE2::FindAndConsume(&rest, call[0].is(Kind::Str) ? ofText : ofBytes, &lineEnd))
            lineEnd = rest = rest.substr(rest.size());
        lines.push_back(textLike(call[0], std::string(start, lineEnd.data())));
    }
    return Value::list(std::move(lines));
}

Value splitText(Call& call, bool isFromRight) {
    if (call.has("sep") && call.text("sep").empty())
        throw Error(code::PythonError, "The separator cannot be empty").blaming(valueOf("sep"));
    const auto turned = [&](auto range) {
        if (isFromRight)
            std::ranges::reverse(range);
        return range;
    };
    const std::string text = turned(call[0].text());
    const Index most = call.integer("maxsplit");
    std::vector<std::string> found = call.has("sep") ? pieces(text, turned(call.text("sep")), most)
                                                     : wordsOf(text, turned(withPlainSpaces(call[0])), most);
    Values items;
    for (std::string& piece : turned(std::move(found)))
        items.push_back(textLike(call[0], turned(std::move(piece))));
    return stateOf(call).bounded(Value::list(std::move(items)), call.site().span);
}

bool isAscii(std::string_view text) {
    return std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; });
}

TraceFunction stripping(bool left, bool right) {
    return [left, right](Call& call) {
        const std::string unwanted = call.has(1) ? call.text(1) : std::string(whitespace);
        const std::string text = call.has(1) ? call[0].text() : withPlainSpaces(call[0]);
        if (call[0].is(Kind::Str) && !isAscii(unwanted) && !isAscii(text))
            throw unsupported(call.title() + " of characters beyond ASCII");
        const std::size_t end = right ? text.find_last_not_of(unwanted) + 1 : text.size();
        const std::size_t start = left ? std::min(text.find_first_not_of(unwanted), end) : 0;
        return textLike(call[0], call[0].text().substr(start, end - start));
    };
}

/// What the encoding puts before the text. It is UTF-8, or one that agrees with UTF-8 on this text.
std::string_view markOf(Call& call) {
    std::string name = lowered(call.text("encoding"));
    std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
    const bool extendsAscii = name == "ascii" || name == "latin1" || name == "iso88591" || name == "cp1252";
    if (name != "utf8" && name != "utf8sig" && !(extendsAscii && isAscii(call.text(0))))
        throw unsupported("The encoding " + excerpt(call.text("encoding")));
    return name == "utf8sig" ? "\xef\xbb\xbf" : "";
}

/// Case is followed for ASCII only.
const std::string& asciiText(Call& call) {
    if (call[0].is(Kind::Str) && !isAscii(call[0].text()))
        throw unsupported(call.title() + " beyond ASCII");
    return call[0].text();
}

/// `isUpper` decides for each letter, from its position and whether a letter is before it.
TraceFunction cased(bool (*isUpper)(std::size_t, bool)) {
    return [isUpper](Call& call) {
        std::string text = lowered(asciiText(call));
        bool followsLetter = false;
        for (std::size_t i = 0; i < text.size(); ++i) {
            const bool isLetter = text[i] >= 'a' && text[i] <= 'z';
            if (isLetter && isUpper(i, followsLetter))
                text[i] -= 'a' - 'A';
            followsLetter = isLetter;
        }
        return textLike(call[0], text);
    };
}

TraceFunction affixTest(bool isPrefix) {
    return [isPrefix](Call& call) {
        return std::ranges::any_of(call[1].isSequence() ? call[1].items() : Values{call[1]}, [&](const Value& affix) {
            const std::string part = pythonText(call, affix);
            return isPrefix ? call[0].text().starts_with(part) : call[0].text().ends_with(part);
        });
    };
}

Value position(Call& call, std::size_t at) {
    if (at == std::string::npos)
        return -1;
    return call[0].is(Kind::Str) ? characterCount(call[0].text().substr(0, at)) : static_cast<int>(at);
}

Value formatFields(Call& call) {
    static const RE2 field(R"(([^{}]*)(?:(\{\{|\}\})|\{(\w*)(?:!([rsa]))?(?::([^{}]*))?\}))");
    re2::StringPiece rest(call[0].text());
    std::string result, literal, brace, name, conversion, specification;
    Index next = 0;
    while (RE2::Consume(&rest, field, &literal, &brace, &name, &conversion, &specification)) {
        result += literal + brace.substr(0, 1);
        if (!brace.empty())
            continue;
        const bool isNumbered = name.size() < 9 && name.find_first_not_of("0123456789") == std::string::npos;
        const Value key = !isNumbered ? Value(name) : name.empty() ? next++ : Index{std::stoi(name)};
        const Value value =
            stateOf(call).item(call[isNumbered ? "args" : "kwargs"], {key, call.site().span}, call.site());
        result += known(call, stateOf(call).formatted(value, conversion[0], specification, call.site().span)).text();
    }
    if (rest.find('{') != re2::StringPiece::npos)
        throw unsupported("This format");
    return stateOf(call).bounded(result + std::string(rest), call.site().span);
}

Value joinedText(Call& call, const std::vector<std::string>& parts, const std::string& separator) {
    if (parts.size() * separator.size() > maxTextBytes)
        throw unsupported("Text of more than " + counted(maxTextBytes, "byte"));
    return stateOf(call).bounded(textLike(call[0], joined(parts, separator)), call.site().span);
}

} // namespace

void defineTextMethods(const Definer& define) {
    define.function(both("split"), "self, sep=None, maxsplit=-1", "The pieces between separators.",
                    [](Call& call) { return splitText(call, false); });
    define.function(both("rsplit"), "self, sep=None, maxsplit=-1", "As split, from the right.",
                    [](Call& call) { return splitText(call, true); });
    define.function(both("splitlines"), "self", "The lines.", splitLines);
    define.function(both("join"), "self, iterable", "Texts, with this one between them.", [](Call& call) {
        std::vector<std::string> parts;
        for (const Value& item : itemsOf(call, call[1]))
            parts.push_back(pythonText(call, item));
        return joinedText(call, parts, call[0].text());
    });
    define.function(both("replace"), "self, old, new, count=-1", "The text with one part replaced by another.",
                    [](Call& call) {
                        if (call.text(1).empty())
                            throw unsupported("Replacing empty text");
                        return joinedText(call, pieces(call[0].text(), call.text(1), call.integer(3)), call.text(2));
                    });
    define.function(both("count"), "self, sub", "How often a part occurs.", [](Call& call) {
        return call.text(1).empty() ? position(call, call[0].text().size()).integer() + 1
                                    : Index{std::ssize(pieces(call[0].text(), call.text(1), -1)) - 1};
    });
    define.function(both("strip"), "self, chars=None", "Without space at either end.", stripping(true, true));
    define.function(both("lstrip"), "self, chars=None", "Without space at the start.", stripping(true, false));
    define.function(both("rstrip"), "self, chars=None", "Without space at the end.", stripping(false, true));
    define.function(both("lower"), "self", "In small letters.", cased([](std::size_t, bool) { return false; }));
    define.function(both("upper"), "self", "In capitals.", cased([](std::size_t, bool) { return true; }));
    define.function(both("capitalize"), "self", "With one capital, first.",
                    cased([](std::size_t at, bool) { return at == 0; }));
    define.function(both("title"), "self", "With a capital for each word.",
                    cased([](std::size_t, bool follows) { return !follows; }));
    define.function(both("isdigit"), "self", "Whether it is all digits.",
                    [](Call& call) { return RE2::FullMatch(asciiText(call), "[0-9]+"); });
    define.function(both("isalpha"), "self", "Whether it is all letters.",
                    [](Call& call) { return RE2::FullMatch(asciiText(call), "[a-zA-Z]+"); });
    define.function(both("startswith"), "self, prefix", "Whether it starts with a text.", affixTest(true));
    define.function(both("endswith"), "self, suffix", "Whether it ends with a text.", affixTest(false));
    define.function(both("find"), "self, sub", "Where a part first occurs, or -1.",
                    [](Call& call) { return position(call, call[0].text().find(call.text(1))); });
    define.function(both("rfind"), "self, sub", "Where a part last occurs, or -1.",
                    [](Call& call) { return position(call, call[0].text().rfind(call.text(1))); });
    define.function(both("index"), "self, sub", "Where a part first occurs.", [](Call& call) {
        const std::size_t at = call[0].text().find(call.text(1));
        if (at == std::string::npos)
            throw Error(code::PythonError, "{} is not in the text", excerpt(call.text(1))).blaming(valueOf(1));
        return position(call, at);
    });
    define.function(both("partition"), "self, sep", "What is before the separator, itself, and the rest.",
                    [](Call& call) {
                        const Values parts = call.use("str.split", {call[0], call[1], 1}).items();
                        const Value nothing = textLike(call[0], "");
                        return Value::tuple(
                            {parts[0], parts.size() > 1 ? call[1] : nothing, parts.size() > 1 ? parts[1] : nothing});
                    });
    for (const char side : {'<', '>'})
        define.function(side == '<' ? "str.ljust" : "str.rjust", "self, width, fillchar=' '", "Padded to a width.",
                        [side](Call& call) {
                            return stateOf(call).formatted(
                                call[0], 0,
                                fmt::format("{}{}{}", call.text(2), side, std::max<Index>(call.integer(1), 1)),
                                call.site().span);
                        });
    define.function("str.removeprefix", "self, prefix", "Without that start, if it has it.", [](Call& call) {
        const std::string text = call[0].text(), prefix = call.text(1);
        return textLike(call[0], text.substr(text.starts_with(prefix) ? prefix.size() : 0));
    });
    define.function("str.removesuffix", "self, suffix", "Without that end, if it has it.", [](Call& call) {
        const std::string text = call[0].text(), suffix = call.text(1);
        return textLike(call[0], text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0)));
    });
    define.function("str.zfill", "self, width", "With zeros in front.", [](Call& call) {
        const std::string& text = call[0].text();
        const Index signs = text.starts_with('-') || text.starts_with('+');
        if (call.integer(1) <= signs)
            return call[0];
        const Value digits = call.use("str.rjust", {text.substr(signs), call.integer(1) - signs, "0"});
        return Value(text.substr(0, signs) + known(call, digits).text());
    });
    define.function("str.format", "self, *args, **kwargs", "The text with values in its fields.", formatFields);
    define.function("str.encode", "self, encoding='utf-8'", "The text as UTF-8 bytes.",
                    [](Call& call) { return Value::bytes(std::string(markOf(call)) + call.text(0)); });
    define.function("bytes.decode", "self, encoding='utf-8'", "UTF-8 bytes as text.", [](Call& call) {
        if (!isUtf8(call.text(0)))
            throw unsupported("Decoding bytes that are not UTF-8");
        const std::string_view mark = markOf(call);
        return Value(call.text(0).substr(call.text(0).starts_with(mark) ? mark.size() : 0));
    });
    define.function("ord", "c", "The number of an ASCII character.", [](Call& call) {
        if (call.text(0).size() != 1)
            throw unsupported("ord beyond ASCII");
        return int{static_cast<unsigned char>(call.text(0)[0])};
    });
    define.function("chr", "i", "The ASCII character of a number.", [](Call& call) {
        if (call.integer(0) < 0 || call.integer(0) > 127)
            throw unsupported("chr beyond ASCII");
        return std::string(1, static_cast<char>(call.integer(0)));
    });
    for (const auto& [name, text] : {std::pair("string.punctuation", R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)"),
                                     {"string.digits", "0123456789"},
                                     {"string.ascii_lowercase", "abcdefghijklmnopqrstuvwxyz"},
                                     {"string.ascii_uppercase", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}})
        define.constant(name, "A set of characters.", [text = text](Call&) { return text; });
    define.function("re.escape", "pattern", "A pattern that matches just this text.", [](Call& call) {
        std::string text = call.text(0);
        RE2::GlobalReplace(&text, R"([()\[\]{}?*+\-|^$\\.&~#\s])", R"(\\\0)");
        return text;
    });
}

} // namespace shapescope::python
