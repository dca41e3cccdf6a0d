#include "core/syntax/lexer.h"

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/syntax/literals.h"

#include <algorithm>
#include <optional>

namespace shapescope::syntax {
namespace {

constexpr std::string_view keywords[] = {"False",  "None",   "True",    "and",      "as",       "assert", "async",
                                         "await",  "break",  "class",   "continue", "def",      "del",    "elif",
                                         "else",   "except", "finally", "for",      "from",     "global", "if",
                                         "import", "in",     "is",      "lambda",   "nonlocal", "not",    "or",
                                         "pass",   "raise",  "return",  "try",      "while",    "with",   "yield"};

/// These cannot stand between brackets, so a line that starts with one shows that a bracket was left open.
constexpr std::string_view statementKeywords[] = {"assert", "class",  "def", "elif",  "except", "import",
                                                  "raise",  "return", "try", "while", "with"};

constexpr std::string_view longOperators[] = {"**=", "//=", ">>=", "<<=", "...", "**", "//", ">>",
                                              "<<",  "<=",  ">=",  "==",  "!=",  "->", ":=", "+=",
                                              "-=",  "*=",  "/=",  "%=",  "&=",  "|=", "^=", "@="};
constexpr std::string_view shortOperators = "+-*/%@&|^~<>=.,:;()[]{}";
constexpr std::string_view openers = "([{";
constexpr std::string_view closers = ")]}";

/// Characters that arrive with code pasted from a web page, and would otherwise be read as parts of names.
constexpr std::string_view typographicMarks[] = {"\u2018", "\u2019", "\u201C", "\u201D", "\u2013", "\u2014", "\u2026"};
constexpr std::string_view noBreakSpace = "\u00A0";
constexpr std::string_view byteOrderMark = "\uFEFF";

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

bool isNameCharacter(char c) {
    return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

bool startsWithTypography(std::string_view text) {
    return (text[0] & 0x80) != 0 &&
           std::ranges::any_of(typographicMarks, [&](std::string_view mark) { return text.starts_with(mark); });
}

std::size_t nameLength(std::string_view text) {
    std::size_t length = 0;
    while (length < text.size() && isNameCharacter(text[length]) && !startsWithTypography(text.substr(length)) &&
           !text.substr(length).starts_with(noBreakSpace))
        ++length;
    return length;
}

std::size_t numberLength(std::string_view text) {
    const auto span = [&](std::size_t from, std::string_view allowed) {
        return std::min(text.find_first_not_of(allowed, from), text.size());
    };
    const auto isAt = [&](std::size_t position, std::string_view allowed) {
        return position < text.size() && allowed.find(text[position]) != std::string_view::npos;
    };
    constexpr std::string_view digits = "0123456789_";
    std::size_t length = 0;
    if (text[0] == '0' && isAt(1, "xXoObB")) {
        length = span(2, isAt(1, "xX") ? "0123456789abcdefABCDEF_" : digits);
    } else {
        length = span(0, digits);
        if (isAt(length, "."))
            length = span(length + 1, digits);
        const std::size_t exponent = length + (isAt(length + 1, "+-") ? 2 : 1);
        if (isAt(length, "eE") && isAt(exponent, digits))
            length = span(exponent, digits);
    }
    return length + (isAt(length, "jJlL") ? 1 : 0);
}

class Lexer {
public:
    Lexer(const Span& text, Layout layout)
        : m_source(text.source), m_text(std::string_view(m_source->text()).substr(0, text.end)), m_layout(layout),
          m_position(text.begin) {}

    Tokens run() {
        if (rest().starts_with(byteOrderMark))
            m_position += byteOrderMark.size();
        while (m_result.errors.size() < maxSyntaxErrors) {
            if (m_position < m_text.size())
                step();
            else if (!m_brackets.empty())
                abandonBrackets();
            else
                break;
        }
        endStatement();
        for (; m_indents.size() > 1; m_indents.pop_back())
            add(TokenKind::Dedent, 0);
        add(TokenKind::End, 0);
        return std::move(m_result);
    }

private:
    /// Where the statement most likely ends, should its bracket turn out never to close.
    struct LikelyEnd {
        std::size_t position = 0;
        std::size_t tokenCount = 0;
        std::size_t errorCount = 0;
        std::size_t bracket = 0;
    };

    std::string_view rest() const { return m_text.substr(m_position); }
    std::size_t lineLength() const { return std::min(rest().find_first_of("\r\n"), rest().size()); }

    void add(TokenKind kind, std::size_t length) {
        m_result.tokens.push_back(
            {kind, static_cast<std::uint32_t>(m_position), static_cast<std::uint32_t>(m_position + length)});
        m_position += length;
    }

    void report(std::size_t begin, std::size_t length, std::string message) {
        m_result.errors.push_back(
            {{m_source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(begin + length)},
             std::move(message)});
    }

    void addInvalid(std::size_t length, std::string message) {
        report(m_position, length, std::move(message));
        add(TokenKind::Invalid, length);
    }

    void endStatement() {
        if (m_inStatement && m_layout == Layout::Statements)
            add(TokenKind::Newline, 0);
        m_inStatement = false;
        m_likelyEnd.reset();
    }

    void abandonBrackets() {
        std::size_t bracket = m_brackets.back();
        if (m_likelyEnd) {
            m_position = m_likelyEnd->position;
            m_result.tokens.resize(m_likelyEnd->tokenCount);
            m_result.errors.resize(m_likelyEnd->errorCount);
            bracket = m_likelyEnd->bracket;
        }
        report(bracket, 1, std::string("This ") + m_text[bracket] + " is never closed.");
        add(TokenKind::Invalid, 0);
        m_brackets.clear();
        endStatement();
    }

    /// Moves past the blanks at the position, and returns how wide they are.
    int skipBlanks() {
        int width = 0;
        while (m_position < m_text.size()) {
            const char c = m_text[m_position];
            const bool isNoBreak = rest().starts_with(noBreakSpace);
            if (c != ' ' && c != '\t' && c != '\f' && c != '\r' && !isNoBreak)
                break;
            width = c == '\t' ? width / 8 * 8 + 8 : c == '\f' ? 0 : width + 1;
            m_position += isNoBreak ? noBreakSpace.size() : 1;
        }
        return width;
    }

    void indentTo(int width) {
        if (width > m_indents.back()) {
            m_indents.push_back(width);
            add(TokenKind::Indent, 0);
        }
        while (width < m_indents.back()) {
            if (width > m_indents[m_indents.size() - 2]) {
                report(m_position, lineLength(), "This line's indentation matches none of the lines above it.");
                return;
            }
            m_indents.pop_back();
            add(TokenKind::Dedent, 0);
        }
    }

    /// Called at the first token of a line between brackets. False if the statement has been ended instead.
    bool continueInBrackets(int width, std::size_t lineStart) {
        const bool startsStatement =
            std::ranges::find(statementKeywords, rest().substr(0, nameLength(rest()))) != std::end(statementKeywords);
        const bool isOutdented = width <= m_indents.back() && closers.find(rest()[0]) == std::string_view::npos;
        if (!m_likelyEnd && (isOutdented || startsStatement))
            m_likelyEnd = {lineStart - 1, m_result.tokens.size(), m_result.errors.size(), m_brackets.back()};
        if (startsStatement)
            abandonBrackets();
        return !startsStatement;
    }

    void step() {
        const std::size_t start = m_position;
        const int width = skipBlanks();
        if (m_position == m_text.size())
            return;
        const char c = m_text[m_position];
        if (c == '#')
            return add(TokenKind::Comment, lineLength());
        if (c == '\n') {
            if (m_brackets.empty())
                endStatement();
            ++m_position;
            return;
        }
        if (rest().starts_with("\\\n") || rest().starts_with("\\\r\n")) {
            m_position += rest().find('\n') + 1;
            skipBlanks();
            return;
        }
        if (m_layout == Layout::Statements) {
            if (!m_inStatement)
                indentTo(width);
            else if (!m_brackets.empty() && m_text[start - 1] == '\n' && !continueInBrackets(width, start))
                return;
        }
        const bool isMagic = startsMagic();
        m_inStatement = true;
        if (isMagic)
            magic();
        else
            token();
    }

    bool startsMagic() const {
        if (m_layout != Layout::Statements || !m_brackets.empty())
            return false;
        const char c = rest()[0];
        if (m_inStatement) {
            const Token& last = m_result.tokens.back();
            return (c == '!' || c == '%') && m_text.substr(last.begin, last.end - last.begin) == "=";
        }
        const std::string_view line = trimmed(rest().substr(0, lineLength()));
        const bool asksForHelp = line.ends_with('?') && line.find_first_of(" #'\"(") == std::string_view::npos;
        return c == '!' || c == '%' || c == '?' || asksForHelp;
    }

    void magic() {
        std::size_t length = 0;
        while (length < rest().size() && rest()[length] != '\n') {
            const std::string_view ahead = rest().substr(length);
            length += ahead.starts_with("\\\n") ? 2 : ahead.starts_with("\\\r\n") ? 3 : 1;
        }
        add(TokenKind::Magic, length);
    }

    void token() {
        const std::string_view text = rest();
        if (const auto quoting = quotingAt(text)) {
            if (const auto length = stringLength(text))
                return add(TokenKind::String, *length);
            return addInvalid(quoting->quote.size() == 1 ? lineLength() : text.size(), "This string is never closed.");
        }
        if (isDigit(text[0]) || (text[0] == '.' && text.size() > 1 && isDigit(text[1])))
            return add(TokenKind::Number, numberLength(text));
        if (startsWithTypography(text))
            return addInvalid(3, "Python does not read the typographic " + std::string(text.substr(0, 3)) +
                                     ". Type the plain character.");
        if (const std::size_t length = nameLength(text)) {
            if (!isUtf8(text.substr(0, length)))
                return addInvalid(length, "These bytes are not UTF-8 text.");
            return add(isKeyword(text.substr(0, length)) ? TokenKind::Keyword : TokenKind::Name, length);
        }
        for (const std::string_view symbol : longOperators)
            if (text.starts_with(symbol))
                return add(TokenKind::Operator, symbol.size());
        if (shortOperators.find(text[0]) == std::string_view::npos)
            return addInvalid(1, "The character " + excerpt(text.substr(0, 1)) + " has no meaning here.");
        if (openers.find(text[0]) != std::string_view::npos)
            m_brackets.push_back(m_position);
        else if (const std::size_t index = closers.find(text[0]); index != std::string_view::npos)
            return closeBracket(index);
        add(TokenKind::Operator, 1);
    }

    void closeBracket(std::size_t index) {
        const std::string closer(1, closers[index]);
        if (m_brackets.empty())
            return addInvalid(1, "This " + closer + " closes nothing.");
        const char opener = m_text[m_brackets.back()];
        m_brackets.pop_back();
        if (m_brackets.empty())
            m_likelyEnd.reset();
        if (opener != openers[index])
            return addInvalid(1, "This " + closer + " does not match the " + opener + " before it.");
        add(TokenKind::Operator, 1);
    }

    SourcePtr m_source;
    std::string_view m_text;
    Layout m_layout;
    std::size_t m_position;
    bool m_inStatement = false;
    std::vector<int> m_indents = {0};
    std::vector<std::size_t> m_brackets;
    std::optional<LikelyEnd> m_likelyEnd;
    Tokens m_result;
};

} // namespace

Tokens tokenize(const Span& text, Layout layout) {
    return Lexer(text, layout).run();
}

Tokens tokenize(const SourcePtr& source) {
    return tokenize({source, 0, static_cast<std::uint32_t>(source->text().size())}, Layout::Statements);
}

bool isKeyword(std::string_view word) {
    return std::ranges::binary_search(keywords, word);
}

bool isIdentifier(std::string_view word) {
    return !word.empty() && !isDigit(word[0]) && nameLength(word) == word.size() && !isKeyword(word);
}

} // namespace shapescope::syntax
