#include "app/cli/settings.h"

#include "core/base/text.h"
#include "core/pipeline/literal.h"
#include "core/pipeline/questions.h"
#include "core/syntax/lexer.h"

#include <re2/re2.h>

#include <algorithm>

namespace shapescope::cli {
namespace {

/// What a person types at a shell, as Python. Whatever is not plainly a Python value is text, and so is anything
/// given for a parameter that holds text.
std::string codeFor(const std::string& typed, const Setting* declared) {
    if (textLiteral(typed))
        return typed;
    if (declared && textLiteral(declared->code))
        return pythonQuoted(typed);
    const std::string word = lowered(typed);
    if (word == "true" || word == "false")
        return word == "true" ? "True" : "False";
    if (word == "none")
        return "None";
    const bool isValue =
        RE2::FullMatch(typed, R"([-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[\[({].*[\])}]|(tf|np)\.\w.*)");
    return isValue ? typed : pythonQuoted(typed);
}

/// The first `=` outside brackets, since a name may be a call with keywords.
std::size_t signIn(std::string_view pair) {
    int depth = 0;
    for (std::size_t at = 0; at < pair.size(); ++at) {
        depth += (pair[at] == '(' || pair[at] == '[') - (pair[at] == ')' || pair[at] == ']');
        if (pair[at] == '=' && depth <= 0)
            return at;
    }
    return std::string::npos;
}

void requireName(const Subject& subject, const std::string& name) {
    const auto* pipeline = std::get_if<Pipeline>(&subject);
    // The answer to a question is named by an expression, which may stand in another file of the project.
    const auto isAsked = [&] { return std::ranges::count(questionsOf(Plan(subject, {})), name, &Question::name) > 0; };
    const std::string& code = pipeline ? pipeline->definitions : std::get<Script>(subject).text;
    const RE2 word("\\b" + RE2::QuoteMeta(name) + "\\b", RE2::Latin1);
    if ((pipeline && pipeline->parameters.find(name)) || RE2::PartialMatch(code, word) || !syntax::isIdentifier(name) ||
        isAsked())
        return;
    if (!pipeline)
        throw Error(code::UnknownName, "--set: the script has no variable called {}", excerpt(name));
    std::vector<std::string> names;
    for (const Setting& parameter : pipeline->parameters)
        names.push_back(parameter.name);
    throw Error(code::UnknownName, "--set: the pipeline has no parameter called {}", excerpt(name))
        .helping(names.empty() ? "Declare it under [parameters]." : "Its parameters are " + joined(names) + ".");
}

} // namespace

Settings overridesFor(const Subject& subject, const std::vector<std::string>& pairs) {
    const auto* pipeline = std::get_if<Pipeline>(&subject);
    Settings overrides;
    for (const std::string& pair : pairs) {
        const std::size_t sign = signIn(pair);
        const std::string name(trimmed(pair.substr(0, sign)));
        if (sign == std::string::npos || name.empty())
            throw Error(code::InvalidArgument, "--set needs NAME=VALUE, but gets {}", excerpt(pair));
        requireName(subject, name);
        overrides.set(name, codeFor(pair.substr(sign + 1), pipeline ? pipeline->parameters.find(name) : nullptr));
    }
    return overrides;
}

} // namespace shapescope::cli
