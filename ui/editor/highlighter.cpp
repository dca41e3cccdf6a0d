#include "ui/editor/highlighter.h"

#include "core/syntax/lexer.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <array>

namespace shapescope::ui {
namespace {

/// A block's state is the index of the quotes that are still open at its end.
constexpr std::array<std::string_view, 3> openQuotes{"", "'''", R"(""")"};
constexpr qsizetype longestLine = 2000;

QColor colourOf(syntax::TokenKind kind, bool isCalled) {
    switch (kind) {
    case syntax::TokenKind::Keyword: return colours().keyword;
    case syntax::TokenKind::Number: return colours().number;
    case syntax::TokenKind::String: return colours().string;
    case syntax::TokenKind::Comment:
    case syntax::TokenKind::Magic: return colours().muted;
    case syntax::TokenKind::Name: return isCalled ? colours().accent : colours().text;
    default: return colours().text;
    }
}

} // namespace

Highlighter::Highlighter(QTextDocument* document) : QSyntaxHighlighter(document) {
    connect(&Theme::instance(), &Theme::changed, this, &Highlighter::rehighlight);
}

void Highlighter::highlightBlock(const QString& line) {
    const std::string_view opening = openQuotes[std::max(previousBlockState(), 0)];
    const auto source = std::make_shared<const Source>(std::string(opening) + line.left(longestLine).toStdString());
    const std::string_view text = source->text();
    const auto column = [&](std::uint32_t offset) {
        return std::max(0, static_cast<int>(qs(text.substr(0, offset)).size() - std::ssize(opening)));
    };
    setCurrentBlockState(0);
    const Span whole{source, 0, static_cast<std::uint32_t>(text.size())};
    for (syntax::Token token : syntax::tokenize(whole, syntax::Layout::Bracketed).tokens) {
        const std::string_view word = text.substr(token.begin, token.end - token.begin);
        if (const std::size_t quote = word.find_first_of("'\"");
            token.kind == syntax::TokenKind::Invalid && quote < 3) {
            token.kind = syntax::TokenKind::String;
            for (const int state : {1, 2})
                if (word.substr(quote).starts_with(openQuotes[state]))
                    setCurrentBlockState(state);
        }
        setFormat(column(token.begin), column(token.end) - column(token.begin),
                  colourOf(token.kind, text.substr(token.end).starts_with('(')));
    }
}

} // namespace shapescope::ui
