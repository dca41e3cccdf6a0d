#include "core/base/cells.h"
#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/checks/fixes/script_patching.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/editing/scripts/script_editor.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/to_code/code_text.h"
#include "core/syntax/names.h"

#include <re2/re2.h>

#include <algorithm>

// Applying patches, and telling whether they have given the stages that were asked for.

namespace shapescope {
namespace {

/// Numbers stages so that two get the same number if they do the same to the same, in whichever order they are made.
class StageLikeness {
public:
    std::vector<int> of(const Pipeline& list) {
        std::vector<int> numbers;
        for (const Stage& stage : list.stages) {
            std::vector<std::string> parts;
            // A dataset that no stage has made is known only by the words that happen to name it.
            for (const Setting& argument : stage.op == "dataset" ? Settings() : stage.arguments) {
                std::erase_if(parts.emplace_back(argument.name + "=" + expressionText(argument.code)),
                              [](unsigned char c) { return std::isspace(c); });
            }
            std::ranges::sort(parts);
            parts.push_back(stage.enabled ? stage.op : "bypassed " + stage.op);
            for (const int input : inputsOf(list, static_cast<int>(numbers.size()))) {
                parts.push_back(std::to_string(input >= 0 ? numbers[input] : -1));
                if (!stage.enabled)
                    break;
            }
            numbers.push_back(m_known.try_emplace(joined(parts, "\n"), m_known.size()).first->second);
        }
        return numbers;
    }

private:
    std::map<std::string, int> m_known;
};

/// The number in `given` of the stage at `focus` in `wanted`, or 0 for none. Nothing if the lists differ.
std::optional<int> placeAmong(const Pipeline& wanted, int focus, const Pipeline& given) {
    if (wanted.stages.size() != given.stages.size())
        return std::nullopt;
    StageLikeness likeness;
    const std::vector<int> first = likeness.of(wanted), second = likeness.of(given);
    if (!std::ranges::is_permutation(first, second))
        return std::nullopt;
    int nearest = -1;
    for (int position = 0; focus >= 0 && position < std::ssize(second); ++position)
        if (second[position] == first[focus] && (nearest < 0 || std::abs(position - focus) < std::abs(nearest - focus)))
            nearest = position;
    return nearest + 1;
}

/// A function around the place has a variable of that name.
bool isLocalAt(const syntax::CodeIndex& code, const Span& place, std::string_view name) {
    return std::ranges::any_of(code.statements(), [&](const syntax::Statement* statement) {
        const auto* definition = statement->as<syntax::FunctionDefinition>();
        return definition && statement->span.contains(place) &&
               syntax::contains(syntax::localNames(definition->function), name);
    });
}

} // namespace

ScriptEditor::ScriptEditor(const OpenFile& file)
    : m_file(file), m_code(planOf(file.outline())), m_list(file.stageList()) {
    for (std::size_t i = 0; i < m_list.stages.size(); ++i)
        m_list.stages[i].line = static_cast<int>(i + 1);
}

std::string ScriptEditor::nameOf(int stage) const {
    const std::string place = placeWords(m_code.plan().stage(stage).site.name);
    return std::string(m_code.stage(stage).op->stage->title) + (place.empty() ? "" : " (" + place + ")");
}

Error ScriptEditor::refusal(int stage, std::string_view deed, std::string_view reason) const {
    return Error(code::Unsupported, "{} cannot be {}: {}", nameOf(stage), deed, reason)
        .helping("Change it in the code");
}

const WrittenStage& ScriptEditor::written(int stage) const {
    if (!m_code.stage(stage).expression)
        throw refusal(stage, "edited here", "the script has no call of its own for it");
    return m_code.stage(stage);
}

const WrittenStage& ScriptEditor::link(int stage, std::string_view deed) const {
    if (!written(stage).isLink)
        throw refusal(stage, deed,
                      m_code.plan().stage(stage).inputs.empty() ? "it is the source of its dataset"
                                                                : "it is not written as a method of its dataset");
    return written(stage);
}

std::vector<int> ScriptEditor::readersOf(int stage) const {
    std::vector<int> readers;
    for (const TracedStage& other : m_code.plan().stages())
        if (std::ranges::count(other.inputs, stage) > 0)
            readers.push_back(other.number);
    return readers;
}

OpenFile ScriptEditor::applied(const Patches& patches) const {
    std::map<SourcePtr, Patches> bySource;
    for (const checks::Patch& patch : patches)
        if (Patches& own = bySource[patch.span.source]; !patch.text.empty() || std::ranges::count(own, patch) == 0)
            own.push_back(patch);
    Script script = *m_file.script();
    for (const auto& [source, own] : bySource) {
        const auto changed = std::make_shared<Source>(checks::patched(source, own));
        const std::vector<syntax::SyntaxError> errors = syntax::parseModule(changed).errors;
        if (errors.size() > syntax::parseModule(source).errors.size())
            throw Error(code::SyntaxError, "The script would have a syntax error: {}",
                        errors[0].message.substr(0, errors[0].message.find_last_not_of('.') + 1));
        std::optional<std::string> text = syntax::withBypassComments(changed->text());
        if (!text)
            throw Error(code::Unsupported, "A bypassed stage would not come back from a comment at that place")
                .helping("Give it a statement of its own, such as ds = ds.cache()");
        script = checks::withText(std::move(script), source->place(), std::move(*text));
    }
    return OpenFile(std::move(script), m_file.options());
}

std::optional<Edited> ScriptEditor::firstThatGives(const std::vector<Patches>& ways,
                                                   const std::vector<Goal>& goals) const {
    std::optional<Edited> second;
    std::optional<Error> obstacle;
    std::vector<Subject> tried;
    for (const Patches& patches : ways) {
        try {
            const OpenFile file = applied(patches);
            if (std::ranges::count(tried, file.subject()) > 0)
                continue;
            tried.push_back(file.subject());
            for (const Goal& goal : goals) {
                const std::optional<int> number = placeAmong(goal.list, goal.focus, file.stageList());
                if (number && &goal == &goals.front())
                    return Edited{file, *number};
                if (number && !second)
                    second = {file, *number};
            }
        } catch (const Error& error) {
            obstacle = obstacle.value_or(error);
        }
    }
    if (tried.empty() && obstacle && ways.size() == 1)
        throw *obstacle;
    return second;
}

checks::Patches ScriptEditor::withImports(Patches patches) const {
    constexpr std::pair<std::string_view, std::string_view> imports[] = {{"np", "import numpy as np"},
                                                                         {"tf", "import tensorflow as tf"}};
    Patches all;
    for (const checks::Patch& patch : patches) {
        for (const auto& [name, statement] : imports) {
            if (!RE2::PartialMatch(patch.text, fmt::format(R"((^|[^\w.'"/]){}\.[A-Za-z_])", name)) ||
                isLocalAt(syntax::CodeIndex(patch.span.source), patch.span, name))
                continue;
            const std::optional<checks::Patch> import = checks::importPatch(patch.span.source, statement);
            if (import && std::ranges::count(all, *import) == 0)
                all.push_back(*import);
        }
    }
    all.insert(all.end(), patches.begin(), patches.end());
    return all;
}

std::string indentedBy(std::string_view indentation, std::string_view text) {
    std::string result;
    for (const std::string_view line : linesWithEnds(text))
        result.append(result.empty() || trimmed(line).empty() ? "" : indentation).append(line);
    return result;
}

} // namespace shapescope
