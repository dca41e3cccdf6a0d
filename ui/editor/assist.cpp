#include "ui/editor/assist.h"

#include "core/inspect/catalogue.h"
#include "core/inspect/python_text.h"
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

struct OpenCall {
    QString callee;
    int position = 0;
    std::string keyword;
};

/// The brackets that are still open, outermost first. Those that are no call have no callee.
std::vector<OpenCall> openCallsIn(const std::string& text) {
    std::vector<OpenCall> calls;
    std::string previous;
    for (const PythonToken& token : pythonTokens(text)) {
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
        for (const std::string& name : namesAfter(dotted.section('.', 0, -2).toStdString()))
            found.names << qs(name);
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
    const auto entryOf = [](const OpenCall& call) { return findFunctionEntry(call.callee.toStdString()); };
    const auto call = std::find_if(calls.rbegin(), calls.rend(), entryOf);
    if (call == calls.rend())
        return {};
    const FunctionEntry function = *entryOf(*call);
    QStringList parameters;
    for (const ParameterInfo& parameter : function.parameters) {
        const bool isCurrent =
            call->keyword.empty() ? parameters.size() == call->position : parameter.name == call->keyword;
        const QString html =
            codeHtml(qs(parameter.name) + (parameter.fallback.empty() ? "" : "=" + qs(parameter.fallback)));
        parameters << (isCurrent ? "<b>" + colouredHtml(html, colours().accent) + "</b>" : html);
    }
    return codeHtml(call->callee + "(") + parameters.join(codeHtml(", ")) + codeHtml(")") + "<br>" +
           proseHtml(qs(function.help));
}

} // namespace shapescope::ui
