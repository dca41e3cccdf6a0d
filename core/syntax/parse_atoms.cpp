#include "core/base/text.h"
#include "core/syntax/literals.h"
#include "core/syntax/parser.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

namespace shapescope::syntax {
namespace {

constexpr std::string_view badEscape =
    "This string holds a \\x, \\u or \\U without its digits, or a \\N without the name of a character. For a plain "
    "backslash, write r before the string.";

void appendText(FormattedString& into, std::string_view text) {
    if (into.parts.empty() || into.parts.back().value)
        into.parts.emplace_back();
    into.parts.back().text += text;
}

/// The text ends with the `\N` of `\N{BULLET}`, and not with an escaped backslash before an N.
bool opensCharacterName(std::string_view text) {
    if (!text.ends_with('N'))
        return false;
    text.remove_suffix(1);
    return (text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 1;
}

} // namespace

ExpressionPtr Parser::atom() {
    const auto begin = here();
    if (at(TokenKind::Name)) {
        auto node = std::make_unique<Name>();
        node->name = expectName();
        return finished(std::move(node), begin);
    }
    if (at(TokenKind::Number))
        return number();
    if (at(TokenKind::String))
        return strings();
    if (at("("))
        return parenthesised();
    if (at("{"))
        return braced();
    if (accept("["))
        return collection(Collection::Form::List, at("]") ? nullptr : listItem(), begin);
    using Word = Constant::Word;
    constexpr std::pair<std::string_view, Word> words[] = {
        {"None", Word::None}, {"True", Word::True}, {"False", Word::False}, {"...", Word::Ellipsis}};
    for (const auto& [text, word] : words) {
        if (!accept(text))
            continue;
        auto node = std::make_unique<Constant>();
        node->word = word;
        return finished(std::move(node), begin);
    }
    failExpecting("a value");
}

ExpressionPtr Parser::number() {
    const auto begin = here();
    std::string digits = lowered(textOf(advance()));
    std::erase_if(digits, [](char c) { return c == '_' || c == 'l'; });
    const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0o") ? 8 : digits.starts_with("0b") ? 2 : 10;
    const char* first = digits.data() + (base == 10 ? 0 : 2);
    const char* last = digits.data() + digits.size();
    auto node = std::make_unique<Number>();
    if (base == 10 && digits.find_first_of(".ej") != std::string::npos) {
        node->form = digits.ends_with('j') ? Number::Form::Imaginary : Number::Form::Float;
        const bool overflows = std::from_chars(first, last, node->real).ec == std::errc::result_out_of_range;
        if (overflows && digits.find('-') == std::string::npos)
            node->real = std::numeric_limits<double>::infinity();
        return finished(std::move(node), begin);
    }
    const auto [end, problem] = std::from_chars(first, last, node->integer, base);
    if (end != last || first == last)
        fail(spanFrom(begin), "This is not a number that Python can read.");
    if (problem == std::errc::result_out_of_range)
        node->form = Number::Form::HugeInteger;
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::strings() {
    const auto begin = here();
    auto formatted = std::make_unique<FormattedString>();
    const bool isBytes = quotingAt(textOf(peek()))->isBytes;
    bool isFormatted = false;
    while (at(TokenKind::String)) {
        const Token& token = advance();
        const Quoting quoting = *quotingAt(textOf(token));
        const auto quoteLength = static_cast<std::uint32_t>(quoting.quote.size());
        const Span body{m_source, token.begin + static_cast<std::uint32_t>(quoting.prefixLength) + quoteLength,
                        token.end - quoteLength};
        if (quoting.isBytes != isBytes)
            fail(spanFrom(begin), "Bytes and text cannot be joined in one literal.");
        isFormatted |= quoting.isFormatted;
        if (quoting.isFormatted)
            formattedParts(*formatted, body, 0, quoting, false);
        else if (const auto value = unescaped(body.text(), quoting))
            appendText(*formatted, *value);
        else
            fail(spanFrom(token.begin), std::string(badEscape));
    }
    if (isFormatted)
        return finished(std::move(formatted), begin);
    auto plain = std::make_unique<String>();
    plain->value = std::move(formatted->parts.front().text);
    plain->isBytes = isBytes;
    return finished(std::move(plain), begin);
}

/// Reads `body` from `position`, and returns where it stopped: at the end, or for a format at its closing brace.
std::size_t Parser::formattedParts(FormattedString& into, const Span& body, std::size_t position,
                                   const Quoting& quoting, bool isFormat) {
    Nesting nesting(*this);
    nesting.deepen();
    const std::string_view text = body.text();
    const auto isAt = [&](std::string_view wanted) {
        return text.substr(std::min(position, text.size())).starts_with(wanted);
    };
    const auto offset = [&](std::size_t index) { return body.begin + static_cast<std::uint32_t>(index); };
    while (position < text.size()) {
        std::size_t brace = std::min(text.find_first_of("{}", position), text.size());
        if (!quoting.isRaw && opensCharacterName(text.substr(position, brace - position)))
            brace = std::min(text.find('}', brace), text.size() - 1) + 1;
        if (brace > position) {
            const auto literal = unescaped(text.substr(position, brace - position), quoting);
            if (!literal)
                fail(body, std::string(badEscape));
            appendText(into, *literal);
            position = brace;
            continue;
        }
        if (isFormat && isAt("}"))
            break;
        if (!isFormat && (isAt("{{") || isAt("}}"))) {
            appendText(into, text.substr(position, 1));
            position += 2;
            continue;
        }
        const Span opening{m_source, offset(position), offset(position + 1)};
        if (isAt("}"))
            fail(opening, "Write }} for a plain } in an f-string.");
        const std::size_t end = fieldExpressionEnd(text, position + 1);
        const std::string_view field = text.substr(position + 1, end - position - 1);
        const bool showsItself = trimmed(field).ends_with('=');
        const Span code{m_source, opening.end, offset(showsItself ? position + 1 + field.rfind('=') : end)};
        Parser inner(code, Layout::Bracketed, m_depth);
        ParsedExpression parsed = inner.wholeExpression();
        nesting.reach(inner.m_deepest);
        if (!parsed.expression)
            fail(code.begin == code.end ? opening : code, parsed.errors.front().message);
        appendText(into, showsItself ? field : "");
        FormattedString::Part& part = into.parts.back();
        part.value = std::move(parsed.expression);
        position = end;
        if (isAt("!r") || isAt("!s") || isAt("!a")) {
            part.conversion = text[position + 1];
            position += 2;
        } else if (showsItself && !isAt(":")) {
            part.conversion = 'r';
        }
        if (isAt(":")) {
            auto format = std::make_unique<FormattedString>();
            const std::size_t formatBegin = position + 1;
            position = formattedParts(*format, body, formatBegin, quoting, true);
            format->span = {m_source, offset(formatBegin), offset(position)};
            part.format = std::move(format);
        }
        if (!isAt("}"))
            fail(opening, "This { is never closed.");
        ++position;
    }
    return position;
}

ExpressionPtr Parser::parenthesised() {
    const auto begin = advance().begin;
    ExpressionPtr first = at(")") ? nullptr : at("yield") ? yieldOrList() : listItem();
    if (first && accept(")"))
        return first;
    return collection(Collection::Form::Tuple, std::move(first), begin);
}

/// What follows the first item, which is null if the brackets are empty.
ExpressionPtr Parser::collection(Collection::Form form, ExpressionPtr first, std::uint32_t begin) {
    constexpr std::pair<std::string_view, Comprehension::Form> brackets[] = {
        {")", Comprehension::Form::Generator}, {"]", Comprehension::Form::List}, {"}", Comprehension::Form::Set}};
    const auto [closer, comprehensionForm] = brackets[static_cast<int>(form)];
    if (atComprehension()) {
        auto node = comprehension(comprehensionForm, std::move(first));
        expect(closer);
        return finished(std::move(node), begin);
    }
    auto node = std::make_unique<Collection>();
    node->form = form;
    if (first)
        node->items.push_back(std::move(first));
    while (accept(",") && !at(closer))
        node->items.push_back(listItem());
    if (!accept(closer))
        failExpecting("`,` or `" + std::string(closer) + "`");
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::braced() {
    const auto begin = advance().begin;
    auto node = std::make_unique<Dictionary>();
    while (!at("}")) {
        ExpressionPtr key;
        if (!accept("**")) {
            key = listItem();
            if (node->entries.empty() && !at(":"))
                return collection(Collection::Form::Set, std::move(key), begin);
            expect(":");
        }
        ExpressionPtr value = expression();
        if (key && node->entries.empty() && atComprehension()) {
            auto built = comprehension(Comprehension::Form::Dictionary, std::move(value));
            built->key = std::move(key);
            expect("}");
            return finished(std::move(built), begin);
        }
        node->entries.push_back({std::move(key), std::move(value)});
        if (!accept(",") && !at("}"))
            failExpecting("`,` or `}`");
    }
    advance();
    return finished(std::move(node), begin);
}

bool Parser::atComprehension() const {
    return at("for") || (at("async") && at("for", 1));
}

std::unique_ptr<Comprehension> Parser::comprehension(Comprehension::Form form, ExpressionPtr element) {
    constexpr int anyOperation = 0;
    Nesting nesting(*this);
    auto node = std::make_unique<Comprehension>();
    node->form = form;
    node->element = std::move(element);
    while (atComprehension()) {
        nesting.deepen();
        accept("async");
        advance();
        Comprehension::Clause& clause = node->clauses.emplace_back();
        clause.target = targetList();
        expect("in");
        clause.iterable = operation(anyOperation);
        while (accept("if"))
            clause.conditions.push_back(operation(anyOperation));
    }
    return node;
}

} // namespace shapescope::syntax
