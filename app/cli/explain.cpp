#include "core/inspect/explain.h"

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace shapescope::cli {
namespace {

constexpr std::size_t lineWidth = 100;

std::string wrapped(std::string_view text) {
    std::string result;
    for (std::string_view line : split(text, '\n')) {
        while (line.size() > lineWidth && line.rfind(' ', lineWidth) != std::string_view::npos) {
            const std::size_t space = line.rfind(' ', lineWidth);
            result.append(line.substr(0, space)).push_back('\n');
            line.remove_prefix(space + 1);
        }
        result.append(line).push_back('\n');
    }
    return result;
}

void printExample(std::string_view heading, std::string_view code) {
    fmt::print("\n{}\n\n", heading);
    for (const std::string_view line : split(trimmed(code), '\n'))
        fmt::print("{}{}\n", line.empty() ? "" : "    ", line);
}

} // namespace

Status explainCommand(const std::string& query) {
    std::vector<std::string> codes;
    for (const Explanation& explanation : explanations()) {
        codes.emplace_back(explanation.code.name);
        if (query.empty())
            fmt::print("{:28}{}\n", explanation.code.name, explanation.title);
    }
    if (query.empty())
        return Status::Fine;

    const std::vector<const Explanation*> found = findExplanations(query);
    if (found.empty()) {
        const std::optional<std::string> meant = closestSpelling(query, codes);
        throw Error(code::UnknownName, "No explanation fits {}", excerpt(query))
            .helping(meant ? "Did you mean '" + *meant + "'?" : "`shapescope explain` lists the codes.");
    }
    const Explanation& best = *found.front();
    fmt::print("{}: {}\n\n{}", best.code.name, best.title, wrapped(trimmed(best.text)));
    printExample("For example:", best.failing);
    printExample("Corrected:", best.corrected);
    std::vector<std::string> others;
    for (std::size_t i = 1; i < std::min<std::size_t>(found.size(), 4); ++i)
        others.emplace_back(found[i]->code.name);
    if (!others.empty())
        fmt::print("\nSee also: {}\n", joined(others));
    return Status::Fine;
}

} // namespace shapescope::cli
