#include "core/syntax/literals.h"

#include "core/base/text.h"
#include "core/base/utf8.h"

#include <uniname.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace shapescope::syntax {
namespace {

constexpr int maxFormattedNesting = 20;

std::optional<std::size_t> literalLength(std::string_view text, int depth);

std::size_t expressionEnd(std::string_view text, std::size_t position, int depth) {
    int brackets = 0;
    while (position < text.size()) {
        const char c = text[position];
        if (c == '"' || c == '\'') {
            const auto length = literalLength(text.substr(position), depth + 1);
            if (!length)
                return text.size();
            position += *length;
            continue;
        }
        const bool isConversion = c == '!' && !text.substr(position).starts_with("!=");
        if (brackets == 0 && (c == '}' || c == ':' || isConversion))
            return position;
        if (c == '(' || c == '[' || c == '{')
            ++brackets;
        else if ((c == ')' || c == ']' || c == '}') && brackets > 0)
            --brackets;
        ++position;
    }
    return text.size();
}

std::optional<std::size_t> literalLength(std::string_view text, int depth) {
    const auto quoting = quotingAt(text);
    if (!quoting || depth > maxFormattedNesting)
        return std::nullopt;
    bool followsFields = quoting->isFormatted;
    std::size_t position = quoting->prefixLength + quoting->quote.size();
    while (position < text.size()) {
        const std::string_view rest = text.substr(position);
        if (rest.starts_with(quoting->quote))
            return position + quoting->quote.size();
        if (rest[0] == '\n' && quoting->quote.size() == 1)
            return std::nullopt;
        if (rest.starts_with("\\\r\n")) {
            position += 3;
        } else if ((rest[0] == '\\' && !rest.starts_with("\\{")) || rest.starts_with("{{")) {
            position += 2;
        } else if (rest[0] == '{' && followsFields) {
            // A field may hold the literal's own quotes. One that is left open must not swallow the text after it.
            const std::size_t end = expressionEnd(text, position + 1, depth);
            const bool leavesLine = text.substr(position, end - position).find('\n') != std::string_view::npos;
            followsFields = end < text.size() && !(leavesLine && quoting->quote.size() == 1);
            position = followsFields ? end : position + 1;
        } else {
            ++position;
        }
    }
    return std::nullopt;
}

/// Reads up to `most` digits at `position`, and moves past them.
std::optional<std::uint32_t> readCode(std::string_view body, std::size_t& position, std::size_t least, std::size_t most,
                                      int base) {
    const std::string_view digits = body.substr(position, most);
    std::uint32_t code = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, base).ptr;
    const auto count = static_cast<std::size_t>(end - digits.data());
    if (count < least || code > 0x10FFFF)
        return std::nullopt;
    position += count;
    return code;
}

/// Control characters have no names but these aliases, which libunistring leaves out.
std::optional<std::uint32_t> controlNamed(std::string_view name) {
    constexpr std::string_view aliases =
        "null,nul;start of heading,soh;start of text,stx;end of text,etx;end of transmission,eot;enquiry,enq;"
        "acknowledge,ack;alert,bel;backspace,bs;character tabulation,horizontal tabulation,ht,tab;"
        "line feed,new line,end of line,lf,nl,eol;line tabulation,vertical tabulation,vt;form feed,ff;"
        "carriage return,cr;shift out,so;shift in,si;data link escape,dle;device control one,dc1;"
        "device control two,dc2;device control three,dc3;device control four,dc4;negative acknowledge,nak;"
        "synchronous idle,syn;end of transmission block,etb;cancel,can;end of medium,eom;substitute,sub;escape,esc;"
        "file separator,fs;group separator,gs;record separator,rs;unit separator,us;delete,del;next line,nel";
    std::uint32_t code = 0;
    for (const std::string_view names : split(aliases, ';')) {
        if (std::ranges::count(split(names, ','), lowered(name)) > 0)
            return code;
        code = code == 0x1F ? 0x7F : code == 0x7F ? 0x85 : code + 1;
    }
    return std::nullopt;
}

/// Reads `{NAME}` at `position`, and moves past it.
std::optional<std::uint32_t> readNamedCode(std::string_view body, std::size_t& position) {
    const std::size_t end = body.find('}', position);
    if (end == std::string_view::npos || body[position] != '{')
        return std::nullopt;
    const std::string name(body.substr(position + 1, end - position - 1));
    position = end + 1;
    // Unicode's table leaves out the ideographs, whose names hold their numbers.
    if (constexpr std::string_view ideograph = "CJK UNIFIED IDEOGRAPH-"; name.starts_with(ideograph)) {
        std::size_t digit = ideograph.size();
        const auto code = readCode(name, digit, 4, 5, 16);
        return digit == name.size() ? code : std::nullopt;
    }
    const ucs4_t code = unicode_name_character(name.c_str());
    return code == UNINAME_INVALID ? controlNamed(name) : std::optional(code);
}

} // namespace

std::optional<Quoting> quotingAt(std::string_view text) {
    const std::size_t length = text.substr(0, 3).find_first_of("'\"");
    if (length == std::string_view::npos)
        return std::nullopt;
    const std::string prefix = lowered(text.substr(0, length));
    constexpr std::string_view prefixes[] = {"", "r", "b", "f", "u", "rb", "br", "rf", "fr", "ur"};
    if (std::ranges::find(prefixes, prefix) == std::end(prefixes))
        return std::nullopt;
    const auto has = [&](char letter) { return prefix.find(letter) != std::string::npos; };
    const bool isTriple = text.substr(length, 3) == std::string(3, text[length]);
    return Quoting{has('r'), has('b'), has('f'), length, text.substr(length, isTriple ? 3 : 1)};
}

std::optional<std::size_t> stringLength(std::string_view text) {
    return literalLength(text, 0);
}

std::size_t fieldExpressionEnd(std::string_view text, std::size_t position) {
    return expressionEnd(text, position, 0);
}

std::optional<std::string> unescaped(std::string_view body, const Quoting& quoting) {
    constexpr std::string_view letters = "\\'\"abfnrtv";
    constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
    std::string value;
    for (std::size_t position = 0; position < body.size();) {
        const char c = body[position++];
        if (c == '\r' && body.substr(position).starts_with('\n'))
            continue;
        if (c != '\\' || quoting.isRaw || position == body.size()) {
            value += c;
            continue;
        }
        const char escape = body[position];
        const bool isOctal = escape >= '0' && escape <= '7';
        if (escape == '\n' || escape == '\r') {
            position += body.substr(position).starts_with("\r\n") ? 2 : 1;
        } else if (const std::size_t index = letters.find(escape); index != std::string_view::npos) {
            value += meanings[index];
            ++position;
        } else if (isOctal || escape == 'x' || (!quoting.isBytes && (escape == 'u' || escape == 'U'))) {
            const std::size_t digits = escape == 'x' ? 2 : escape == 'u' ? 4 : 8;
            position += isOctal ? 0 : 1;
            const auto code =
                isOctal ? readCode(body, position, 1, 3, 8) : readCode(body, position, digits, digits, 16);
            if (!code)
                return std::nullopt;
            if (quoting.isBytes)
                value += static_cast<char>(*code);
            else
                appendUtf8(value, *code);
        } else if (escape == 'N' && !quoting.isBytes) {
            const auto code = readNamedCode(body, ++position);
            if (!code)
                return std::nullopt;
            appendUtf8(value, *code);
        } else {
            value += c;
        }
    }
    return value;
}

} // namespace shapescope::syntax
