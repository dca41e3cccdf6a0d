#include "ui/editor/assist.h"

#include "core/pipeline/library.h"
#include "core/syntax/lexer.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QRegularExpression>

#include <algorithm>

namespace shapescope::ui {
namespace {

/// No call is looked for further back than this.
constexpr qsizetype reach = 2000;

QString dottedNameEnding(const QString& text) {
    qsizetype start = text.size();
    while (start > 0 && (text[start - 1].isLetterOrNumber() || text[start - 1] == '_' || text[start - 1] == '.'))
        --start;
    return text.mid(start);
}

std::string libraryPath(QString path) {
    return path.replace(QRegularExpression(R"(^tf\.data\.Dataset\b)"), "Dataset").toStdString();
}

QStringList namesUnder(const std::string& path) {
    QStringList names;
    const auto offer = [&](const std::string& name) {
        if (name.starts_with(path + "."))
            names << qs(name).mid(std::ssize(path) + 1).section('.', 0, 0);
    };
    for (const Op& op : library().ops()) {
        offer(op.name);
        std::ranges::for_each(op.aliases, offer);
    }
    return names;
}

struct OpenCall {
    QString callee;
    int position = 0;
    std::string keyword;
};

/// The brackets that are still open, outermost first. Those that are no call have no callee.
std::vector<OpenCall> openCallsIn(const std::string& text) {
    const Span whole{std::make_shared<const Source>(text), 0, static_cast<std::uint32_t>(text.size())};
    std::vector<OpenCall> calls;
    std::string previous;
    for (const syntax::Token& token : syntax::tokenize(whole, syntax::Layout::Bracketed).tokens) {
        const std::string word = text.substr(token.begin, token.end - token.begin);
        if (word == "(" || word == "[" || word == "{")
            calls.push_back({word == "(" ? dottedNameEnding(qs(text.substr(0, token.begin))) : QString()});
        else if (!calls.empty() && (word == ")" || word == "]" || word == "}"))
            calls.pop_back();
        else if (!calls.empty() && word == ",")
            calls.back() = {calls.back().callee, calls.back().position + 1};
        else if (!calls.empty() && word == "=")
            calls.back().keyword = previous;
        previous = word;
    }
    return calls;
}

} // namespace

Completions completionsFor(const QString& before, const QString& whole) {
    const QString dotted = dottedNameEnding(before);
    Completions found{dotted.section('.', -1)};
    if (dotted.isEmpty() || dotted.front().isDigit())
        return {};
    if (dotted.contains('.')) {
        const std::string path = libraryPath(dotted.section('.', 0, -2));
        found.names = namesUnder(library().hasPrefix(path) ? path : "Tensor");
    } else {
        static const QRegularExpression word(R"((?<![\w.'"])[A-Za-z_]\w+)");
        found.names = QStringList{"tf", "np", "lambda", "True", "False", "None"};
        for (const QRegularExpressionMatch& match : word.globalMatch(whole))
            if (match.capturedEnd() != before.size())
                found.names << match.captured();
    }
    found.names.removeIf([&](const QString& name) { return !name.startsWith(found.typed) || name.startsWith("__"); });
    found.names.sort();
    found.names.removeDuplicates();
    return found;
}

QString parameterHelpHtml(const QString& before) {
    const std::vector<OpenCall> calls = openCallsIn(before.right(reach).toStdString());
    const auto opOf = [](const OpenCall& call) { return library().find(libraryPath(call.callee)); };
    const auto call = std::find_if(calls.rbegin(), calls.rend(), opOf);
    if (call == calls.rend())
        return {};
    const Op& op = *opOf(*call);
    QStringList parameters;
    for (const Parameter& parameter : parametersOf(op)) {
        const bool isCurrent =
            call->keyword.empty() ? parameters.size() == call->position : parameter.name == call->keyword;
        const QString html =
            codeHtml(qs(parameter.name) + (parameter.defaultText.empty() ? "" : "=" + qs(parameter.defaultText)));
        parameters << (isCurrent ? "<b>" + colouredHtml(html, colours().accent) + "</b>" : html);
    }
    return codeHtml(call->callee + "(") + parameters.join(codeHtml(", ")) + codeHtml(")") + "<br>" +
           proseHtml(qs(op.help));
}

} // namespace shapescope::ui
