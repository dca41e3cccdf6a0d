#include "core/base/utf8.h"
#include "core/ops/python/support.h"

#include <re2/re2.h>

// Python's re, for the patterns that mean the same in RE2.

namespace shapescope::python {
namespace {

/// The whole match, then each group; a group that took no part has no data.
using Groups = std::vector<re2::StringPiece>;

class Matcher {
public:
    explicit Matcher(Call& call)
        : m_text(textOf(call, call["string"])), m_pattern(textOf(call, call["pattern"]), RE2::Quiet) {
        if (!m_pattern.ok() || call.integer("flags") != 0)
            throw unsupported("This regular expression");
        if (m_text.ends_with('\n') && m_pattern.pattern().find('$') != std::string::npos)
            throw unsupported("A regular expression with $ on text that ends a line");
        // Python's \w and \d take in all of Unicode.
        if (characterCount(m_text) != std::ssize(m_text))
            throw unsupported("A regular expression on text that is not ASCII");
    }

    const std::string& text() const { return m_text; }
    std::optional<Groups> find(std::size_t from, RE2::Anchor anchor) const {
        Groups groups(m_pattern.NumberOfCapturingGroups() + 1);
        const bool isFound = from <= m_text.size() && m_pattern.Match(m_text, from, m_text.size(), anchor,
                                                                      groups.data(), static_cast<int>(groups.size()));
        return isFound ? std::optional(groups) : std::nullopt;
    }
    /// Calls `visit` with the text before each match and its groups, and gives the text after the last.
    std::string forEach(const std::function<void(const std::string&, const Groups&)>& visit) const {
        std::size_t done = 0;
        for (auto groups = find(0, RE2::UNANCHORED); groups;
             groups = find(done + (*groups)[0].empty(), RE2::UNANCHORED)) {
            const auto start = static_cast<std::size_t>((*groups)[0].data() - m_text.data());
            visit(m_text.substr(done, start - done), *groups);
            done = start + (*groups)[0].size();
        }
        return m_text.substr(done);
    }

private:
    static std::string textOf(Call& call, const Value& value) {
        return value.typeName() == "Pattern" ? (*value.as<Fields>())["pattern"].text() : pythonText(call, value);
    }

    std::string m_text;
    RE2 m_pattern;
};

Values valuesOf(const Groups& groups, std::size_t first, const Value& missing) {
    Values values;
    for (std::size_t i = first; i < groups.size(); ++i)
        values.push_back(groups[i].data() ? Value(std::string(groups[i])) : missing);
    return values;
}

TraceFunction matching(RE2::Anchor anchor) {
    return [anchor](Call& call) {
        const Matcher matcher(call);
        const std::optional<Groups> groups = matcher.find(0, anchor);
        return groups ? Fields::make("Match", {{"_groups", Value::tuple(valuesOf(*groups, 0, {}))}}) : Value();
    };
}

Value findAll(Call& call) {
    Values found;
    Matcher(call).forEach([&](const std::string&, const Groups& groups) {
        const Values values = valuesOf(groups, groups.size() > 1, "");
        found.push_back(values.size() == 1 ? values[0] : Value::tuple(values));
    });
    return Value::list(std::move(found));
}

Value splitAt(Call& call) {
    Values pieces;
    std::string last = Matcher(call).forEach([&](const std::string& before, const Groups& groups) {
        pieces.emplace_back(before);
        for (Value& group : valuesOf(groups, 1, {}))
            pieces.push_back(std::move(group));
    });
    pieces.emplace_back(std::move(last));
    return Value::list(std::move(pieces));
}

Value substitute(Call& call) {
    if (!call["repl"].isText())
        throw unsupported("re.sub with a function");
    const std::string& replacement = call["repl"].text();
    std::string result;
    const std::string last = Matcher(call).forEach([&](const std::string& before, const Groups& groups) {
        result += before;
        for (std::size_t at = 0; at < replacement.size(); ++at) {
            if (replacement[at] != '\\')
                result += replacement[at];
            else if (const auto group = static_cast<std::size_t>(replacement[++at] - '0');
                     group > 0 && group < groups.size())
                result += std::string(groups[group]);
            else
                throw unsupported("This escape in a replacement");
        }
        if (result.size() > maxTextBytes)
            throw unsupported("Text of more than " + counted(maxTextBytes, "byte"));
    });
    return result + last;
}

const Values& groupsOf(Call& call) {
    return call[0].as<Fields>()->entries().front().second.items();
}

} // namespace

void definePatterns(const Definer& define) {
    constexpr auto parameters = "pattern, string, flags=0";
    define.function("re.compile", "pattern, flags=0", "A regular expression.", [](Call& call) {
        if (call.integer("flags") != 0)
            throw unsupported("A regular expression with flags");
        return Fields::make("Pattern", {{"pattern", pythonText(call, call[0])}});
    });
    define.function("re.search Pattern.search", parameters, "The first match, or None.", matching(RE2::UNANCHORED));
    define.function("re.match Pattern.match", parameters, "The match at the start, or None.",
                    matching(RE2::ANCHOR_START));
    define.function("re.fullmatch Pattern.fullmatch", parameters, "The match of all the text, or None.",
                    matching(RE2::ANCHOR_BOTH));
    define.function("re.findall Pattern.findall", parameters, "Every match, or its groups.", findAll);
    define.function("re.split Pattern.split", "pattern, string, *, flags=0", "The pieces between the matches.",
                    splitAt);
    define.function("re.sub Pattern.sub", "pattern, repl, string, *, flags=0", "The text with each match replaced.",
                    substitute);
    define.function("Match.groups", "self", "The groups' texts.",
                    [](Call& call) { return Value::tuple(Values(groupsOf(call).begin() + 1, groupsOf(call).end())); });
    define.function("Match.group Match.__getitem__", "self, group=0", "One group's text.", [](Call& call) {
        if (call[1].isText())
            throw unsupported("A named group");
        return stateOf(call).item(Value::tuple(groupsOf(call)), call.argument(1), call.site());
    });
}

} // namespace shapescope::python
