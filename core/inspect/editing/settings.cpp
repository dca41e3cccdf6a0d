#include "core/inspect/settings.h"

#include "core/base/text.h"
#include "core/pipeline/literal.h"
#include "core/pipeline/plan.h"
#include "core/pipeline/settable_names.h"

#include <re2/re2.h>

#include <algorithm>

namespace shapescope {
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

Error unknownSetting(const Subject& subject, const std::string& name, const std::set<std::string>& known) {
    const auto* pipeline = std::get_if<Pipeline>(&subject);
    Error error(code::UnknownName, "--set: the {} called {}",
                pipeline ? "pipeline has no parameter, variable or question"
                         : "script has no variable at its top level, no flag and no question",
                excerpt(name));
    // `args.size` is set as `size`.
    const std::vector<std::string> candidates(known.begin(), known.end());
    std::optional<std::string> meant = closestSpelling(name, candidates);
    if (const std::string last = name.substr(name.rfind('.') + 1); !meant && known.contains(last))
        meant = last;
    if (meant)
        error.help = fmt::format("Did you mean {}?", *meant);
    else if (pipeline && pipeline->parameters.empty())
        error.help = "Declare it under [parameters].";
    else if (pipeline) {
        std::vector<std::string> names;
        for (const Setting& parameter : pipeline->parameters)
            names.push_back(parameter.name);
        error.help = "Its parameters are " + joined(names) + ".";
    }
    return error;
}

/// One value may bring up the question that another answers, so the subject is traced until no more names are found.
void requireKnownNames(const Subject& subject, const Settings& overrides, PlanOptions options) {
    std::set<std::string> known = variablesOf(subject);
    const auto isKnown = [&](const Setting& setting) { return known.contains(setting.name); };
    for (Index tried = -1; !std::ranges::all_of(overrides, isKnown); tried = std::ssize(options.overrides)) {
        options.overrides.clear();
        std::ranges::copy_if(overrides, std::back_inserter(options.overrides), isKnown);
        if (std::ssize(options.overrides) == tried)
            throw unknownSetting(subject, std::ranges::find_if_not(overrides, isKnown)->name, known);
        known.merge(namesFoundByTracing(subject, options));
    }
}

} // namespace

Settings overridesFor(const Subject& subject, const std::vector<std::string>& pairs, PlanOptions options) {
    const auto* pipeline = std::get_if<Pipeline>(&subject);
    Settings overrides;
    for (const std::string& pair : pairs) {
        const std::size_t sign = signIn(pair);
        const std::string name(trimmed(pair.substr(0, sign)));
        if (sign == std::string::npos || name.empty())
            throw Error(code::InvalidArgument, "--set needs NAME=VALUE, but gets {}", excerpt(pair));
        overrides.set(name, codeFor(pair.substr(sign + 1), pipeline ? pipeline->parameters.find(name) : nullptr));
    }
    if (!overrides.empty())
        requireKnownNames(subject, overrides, std::move(options));
    return overrides;
}

} // namespace shapescope
