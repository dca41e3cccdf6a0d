#include "ui/editor/highlighter.h"

#include "core/inspect/python_text.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <array>

namespace shapescope::ui {
namespace {

/// A block's state is the index of the quotes that are still open at its end.
constexpr std::array<std::string_view, 3> openQuotes{"", "'''", R"(""")"};
constexpr qsizetype longestLine = 2000;

QColor colourOf(PythonToken::Kind kind, bool isCalled) {
    switch (kind) {
    case PythonToken::Kind::Keyword: return colours().keyword;
    case PythonToken::Kind::Number: return colours().number;
    case PythonToken::Kind::String:
    case PythonToken::Kind::UnclosedString: return colours().string;
    case PythonToken::Kind::Comment: return colours().muted;
    case PythonToken::Kind::Name: return isCalled ? colours().accent : colours().text;
    default: return colours().text;
    }
}

} // namespace

Highlighter::Highlighter(QTextDocument* document) : QSyntaxHighlighter(document) {
    connect(&Theme::instance(), &Theme::changed, this, &Highlighter::rehighlight);
}

void Highlighter::highlightBlock(const QString& line) {
    const std::string_view opening = openQuotes[std::max(previousBlockState(), 0)];
    const std::string source = std::string(opening) + line.left(longestLine).toStdString();
    const std::string_view text = source;
    const auto column = [&](std::uint32_t offset) {
        return std::max(0, static_cast<int>(qs(text.substr(0, offset)).size() - std::ssize(opening)));
    };
    setCurrentBlockState(0);
    for (const PythonToken& token : pythonTokens(source)) {
        const std::string_view word = text.substr(token.begin, token.end - token.begin);
        for (const int state : {1, 2})
            if (token.kind == PythonToken::Kind::UnclosedString &&
                word.substr(word.find_first_of("'\"")).starts_with(openQuotes[state]))
                setCurrentBlockState(state);
        setFormat(column(token.begin), column(token.end) - column(token.begin),
                  colourOf(token.kind, text.substr(token.end).starts_with('(')));
    }
}

} // namespace shapescope::ui
