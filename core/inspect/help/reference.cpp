#include "core/base/text.h"
#include "core/inspect/catalogue.h"
#include "core/inspect/explain.h"
#include "core/pipeline/library.h"

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

constexpr std::array groupTitles{"Sources", "Transforming", "Selecting",   "Batching",
                                 "Order",   "Combining",    "Performance", "Checking"};

std::string aliasesText(const Op& op) {
    return op.aliases.empty() ? "" : " Also `" + joined(op.aliases, "`, `") + "`.";
}

void describeStage(std::string& text, const Op& op) {
    text +=
        fmt::format("\n#### {}\n\n`{}({})`\n\n{}{}\n", op.stage->op, op.name, op.parameters, op.help, aliasesText(op));
    if (!op.stage->fields.empty())
        text += "\n";
    for (const Field& field : op.stage->fields) {
        const std::vector<std::string> choices(field.choices.begin(), field.choices.end());
        text += fmt::format("- `{}`: {}{}\n", field.parameter, field.help,
                            choices.empty() ? "" : " One of `" + joined(choices, "`, `") + "`.");
    }
}

void describeStages(std::string& text) {
    text += "\n## Stages\n\nEach heading is the stage's `op` in a pipeline file.\n";
    for (std::size_t group = 0; group < groupTitles.size(); ++group) {
        text += fmt::format("\n### {}\n", groupTitles[group]);
        for (const Op& op : library().ops())
            if (op.stage && op.stage->group == static_cast<StageInfo::Group>(group))
                describeStage(text, op);
    }
}

void describeOps(std::string& text) {
    std::map<std::string, std::map<std::string, const Op*>> modules;
    for (const Op& op : library().ops()) {
        const std::size_t dot = op.name.rfind('.');
        if (!op.stage)
            modules[dot == std::string::npos ? "Python's built-ins" : op.name.substr(0, dot)][op.name] = &op;
    }
    text += "\n## Ops\n";
    for (const auto& [module, ops] : modules) {
        text += fmt::format("\n### {}\n\n", module);
        for (const auto& [name, op] : ops)
            text +=
                fmt::format("- `{}{}`{}{}{}\n", name, op->use == Op::Use::Property ? "" : "(" + op->parameters + ")",
                            op->help.empty() ? "" : ": ", op->help, aliasesText(*op));
    }
}

void describeCodes(std::string& text) {
    text += "\n## Diagnostic codes\n\n`shapescope explain CODE` says more, with examples.\n\n";
    for (const Explanation& explanation : explanations())
        text += fmt::format("- `{}`: {}\n", explanation.code.name, explanation.title);
}

} // namespace

std::string referenceText() {
    std::string text =
        "# Reference\n\nEvery stage, op and diagnostic code, from the program's own records. To bring this file up "
        "to date, run\n`shapescope reference > docs/reference.md`.\n";
    describeStages(text);
    describeOps(text);
    describeCodes(text);
    return text;
}

} // namespace shapescope
