#include "app/cli/commands.h"
#include "core/base/text.h"
#include "core/inspect/explain.h"
#include "core/pipeline/library.h"

#include <algorithm>
#include <map>

namespace shapescope::cli {
namespace {

constexpr std::array groupTitles{"Sources", "Transforming", "Selecting",   "Batching",
                                 "Order",   "Combining",    "Performance", "Checking"};

std::string aliasesText(const Op& op) {
    return op.aliases.empty() ? "" : " Also `" + joined(op.aliases, "`, `") + "`.";
}

void printStage(const Op& op) {
    fmt::print("\n#### {}\n\n`{}({})`\n\n{}{}\n", op.stage->op, op.name, op.parameters, op.help, aliasesText(op));
    if (!op.stage->fields.empty())
        fmt::print("\n");
    for (const Field& field : op.stage->fields) {
        const std::vector<std::string> choices(field.choices.begin(), field.choices.end());
        fmt::print("- `{}`: {}{}\n", field.parameter, field.help,
                   choices.empty() ? "" : " One of `" + joined(choices, "`, `") + "`.");
    }
}

void printStages() {
    fmt::print("\n## Stages\n\nEach heading is the stage's `op` in a pipeline file.\n");
    for (std::size_t group = 0; group < groupTitles.size(); ++group) {
        fmt::print("\n### {}\n", groupTitles[group]);
        for (const Op& op : library().ops())
            if (op.stage && op.stage->group == static_cast<StageInfo::Group>(group))
                printStage(op);
    }
}

void printOps() {
    std::map<std::string, std::map<std::string, const Op*>> modules;
    for (const Op& op : library().ops()) {
        const std::size_t dot = op.name.rfind('.');
        if (!op.stage)
            modules[dot == std::string::npos ? "Python's built-ins" : op.name.substr(0, dot)][op.name] = &op;
    }
    fmt::print("\n## Ops\n");
    for (const auto& [module, ops] : modules) {
        fmt::print("\n### {}\n\n", module);
        for (const auto& [name, op] : ops)
            fmt::print("- `{}{}`{}{}{}\n", name, op->use == Op::Use::Property ? "" : "(" + op->parameters + ")",
                       op->help.empty() ? "" : ": ", op->help, aliasesText(*op));
    }
}

void printCodes() {
    fmt::print("\n## Diagnostic codes\n\n`shapescope explain CODE` says more, with examples.\n\n");
    for (const Explanation& explanation : explanations())
        fmt::print("- `{}`: {}\n", explanation.code.name, explanation.title);
}

} // namespace

Status referenceCommand() {
    fmt::print(
        "# Reference\n\nEvery stage, op and diagnostic code, from the program's own records. To bring this file up "
        "to date, run\n`shapescope reference > docs/reference.md`.\n");
    printStages();
    printOps();
    printCodes();
    return Status::Fine;
}

} // namespace shapescope::cli
