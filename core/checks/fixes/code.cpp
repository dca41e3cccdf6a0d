#include "core/base/text.h"
#include "core/checks/fixes/rewrite.h"
#include "core/syntax/parse.h"

#include <algorithm>

// Writing the Python that fixes put in.

namespace shapescope::checks {
namespace {

/// The text of a part of an element, with the patterns applied to its leaves from `leaf` on.
std::string rebuilt(const Structure& part, const std::string& text, const std::vector<std::string>& patterns,
                    int leaf) {
    const auto first = patterns.begin() + leaf;
    if (std::all_of(first, first + part.leafCount(), [](const std::string& pattern) { return pattern.empty(); }))
        return text;
    if (part.kind == Structure::Kind::Leaf)
        return filledIn(*first, text);
    const bool isDict = part.kind == Structure::Kind::Dict;
    std::vector<std::string> items;
    if (isDict)
        items.push_back("**" + text);
    for (std::size_t i = 0; i < part.items.size(); leaf += part.items[i++].leafCount()) {
        const std::string key = !isDict            ? std::to_string(i)
                                : part.integerKeys ? part.keys[i]
                                                   : pythonQuoted(part.keys[i]);
        const std::string item = fmt::format("{}[{}]", text, key);
        const std::string changed = rebuilt(part.items[i], item, patterns, leaf);
        if (!isDict || changed != item)
            items.push_back(isDict ? key + ": " + changed : changed);
    }
    return isDict ? "{" + joined(items) + "}" : "(" + joined(items) + (items.size() == 1 ? ",)" : ")");
}

} // namespace

std::string filledIn(std::string_view pattern, std::string_view text) {
    using enum syntax::ExpressionKind;
    const syntax::ExpressionPtr expression = syntax::expressionIn(text);
    const auto is = [&](syntax::ExpressionKind kind) { return expression && expression->kind == kind; };
    const bool isBareTuple =
        is(Collection) && !text.starts_with('(') && !text.starts_with('[') && !text.starts_with('{');
    const bool isLoose = is(Unary) || is(Binary) || is(Comparison) || is(Conditional) || is(Lambda);
    std::string result;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] != '$') {
            result += pattern[i];
            continue;
        }
        // The items of a list that is written out need no star.
        if (result.ends_with('*') && !result.ends_with("**") && text.starts_with('[') && is(Collection) &&
            text.size() > 2 && !trimmed(text.substr(0, text.size() - 1)).ends_with(',') &&
            (i + 1 == pattern.size() || pattern[i + 1] != '[')) {
            result.replace(result.size() - 1, 1, text.substr(1, text.size() - 2));
            continue;
        }
        const std::string_view before = trimmed(pattern.substr(0, i));
        const bool opens = before.empty() || std::string_view("([,=").find(before.back()) != std::string_view::npos;
        const bool closes =
            i + 1 == pattern.size() || std::string_view(")],").find(pattern[i + 1]) != std::string_view::npos;
        result += isBareTuple || (isLoose && !(opens && closes)) ? fmt::format("({})", text) : std::string(text);
    }
    return result;
}

std::string mappingOf(const ElementType& element, const std::vector<std::string>& patterns) {
    const Structure& structure = element.structure;
    if (structure.kind != Structure::Kind::Tuple || !structure.keys.empty())
        return "lambda x: " + rebuilt(structure, "x", patterns, 0);
    const std::vector<std::string> names = element.names();
    std::vector<std::string> parameters;
    std::vector<std::string> results;
    int leaf = 0;
    for (const Structure& item : structure.items) {
        const syntax::ExpressionPtr name =
            item.kind == Structure::Kind::Leaf ? syntax::expressionIn(names[leaf]) : nullptr;
        const std::size_t i = parameters.size();
        parameters.push_back(name && name->as<syntax::Name>() ? names[leaf]
                             : structure.items.size() <= 3    ? std::string(1, "xyz"[i])
                                                              : fmt::format("x{}", i));
        results.push_back(rebuilt(item, parameters.back(), patterns, leaf));
        leaf += item.leafCount();
    }
    return fmt::format("lambda {}: ({}{})", joined(parameters), joined(results), results.size() == 1 ? "," : "");
}

std::string mappingOf(const ElementType& element, int component, std::string pattern) {
    std::vector<std::string> patterns(element.components.size());
    patterns.at(component) = std::move(pattern);
    return mappingOf(element, patterns);
}

std::string codeOf(DType dtype) {
    return fmt::format("tf.{}", nameOf(dtype));
}

std::string codeOf(std::span<const Index> sizes, std::string_view open) {
    std::vector<std::string> items;
    for (const Index size : sizes)
        items.push_back(size < 0 ? std::string(open) : std::to_string(size));
    return "[" + joined(items) + "]";
}

} // namespace shapescope::checks
