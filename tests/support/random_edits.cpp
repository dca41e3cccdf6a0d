#include "tests/support/random_edits.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/catalogue.h"
#include "core/inspect/changes.h"
#include "core/inspect/save.h"
#include "tests/support/fault_tables.h"

#include <QRegularExpression>

#include <filesystem>
#include <set>

namespace shapescope::testing {
namespace {

constexpr int editsInARow = 8;

/// A stage and all that it reads, in words.
std::string lineageOf(const OpenFile& file, int number) {
    const Stage& stage = file.stageList().stages.at(number - 1);
    std::set<std::string> arguments;
    for (const Setting& argument : stage.op == "dataset" ? Settings() : stage.arguments)
        arguments.insert(argument.name + "=" + argument.code);
    std::string words =
        (stage.enabled ? "" : "-") + stage.op + "(" + joined({arguments.begin(), arguments.end()}) + ")";
    std::erase_if(words, [](unsigned char c) { return std::isspace(c); });
    std::vector<int> inputs = file.inputsOf(number);
    inputs.resize(stage.enabled ? inputs.size() : 1);
    for (const int input : inputs)
        words += fmt::format("<{}>", std::hash<std::string>()(lineageOf(file, input)));
    return words;
}

std::multiset<std::string> lineagesOf(const OpenFile& file) {
    std::multiset<std::string> all;
    for (int number = 1; number <= std::ssize(file.stageList().stages); ++number)
        all.insert(lineageOf(file, number));
    return all;
}

/// Code that runs twice changes for both of its stages, and a stage takes with it those in its arguments.
bool changesOthers(const OpenFile& file, int number) {
    const Span& own = file.outline().stage(number)->span;
    return file.inputsOf(number).size() > 1 ||
           std::ranges::count_if(file.outline().stages,
                                 [&](const StageReport& other) { return own.contains(other.span); }) > 1;
}

std::string withoutPlaces(const std::string& reason) {
    return QString::fromStdString(reason.substr(reason.rfind(": ") == std::string::npos ? 0 : reason.rfind(": ") + 2))
        .remove(QRegularExpression(R"(^[\w ]+ \(.*\) )"))
        .toStdString();
}

} // namespace

std::vector<Script> scriptsOfTables(const Scratch& folder) {
    std::vector<Script> scripts;
    for (const FaultCase& one : faultCases())
        scripts.push_back(
            {"faults.py", (faultPrelude() + one.faulty.join('\n') + '\n').toStdString(), folder.folder()});
    for (const char* name : {"pipeline/scripts.txt", "pipeline/scripts_unfollowed.txt"})
        for (const QString& one :
             QString::fromStdString(readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/" + std::string(name)))
                 .split("\n##")
                 .mid(1))
            scripts.push_back({"scripts.py",
                               "import numpy as np\nimport tensorflow as tf\n" + one.section('\n', 1).toStdString(),
                               folder.folder()});
    return scripts;
}

std::vector<Script> EditTrials::sampleOf(std::vector<Script> scripts, std::size_t most) {
    std::ranges::shuffle(scripts, m_random);
    scripts.resize(std::min(scripts.size(), most));
    return scripts;
}

EditTrials::Drawn EditTrials::drawnFor(const OpenFile& file) {
    const std::vector<Stage>& stages = file.stageList().stages;
    const int number = 1 + upTo(stages.size());
    const Stage& stage = stages[number - 1];
    const std::vector<int> inputs = file.inputsOf(number);
    const auto& all = file.outline().stages;
    const auto reader = std::ranges::find(all, std::vector{number}, &StageReport::inputs);
    // What no list of stages survives, such as moving a source, is not drawn.
    switch (upTo(8)) {
    case 0:
        if (inputs.empty())
            break;
        return {"delete", number, edit::RemoveStage{number}};
    case 1:
        if (inputs.empty())
            break;
        return {"bypass", number, edit::EnableStage{number, !stage.enabled}, edit::EnableStage{number, stage.enabled}};
    case 2:
        if (inputs.size() != 1 || reader == all.end())
            break;
        return {"move", number, edit::MoveStage{number, reader->number}};
    case 3:
        if (inputs.size() != 1 || file.inputsOf(inputs[0]).size() != 1)
            break;
        return {"move", number, edit::MoveStage{number, file.inputsOf(inputs[0])[0] + 1}};
    case 4:
    case 5: {
        const std::vector<ParameterInfo>& parameters = findStageEntry(stage.op)->parameters;
        const ParameterInfo* parameter =
            parameters.empty() ? nullptr : &parameters[upTo(std::min<std::size_t>(parameters.size(), 3))];
        if (!parameter || parameter->kind == ParameterInfo::Kind::Input || stage.op == "range")
            break;
        const SourcePlace place{.kind = SourcePlace::Kind::Argument, .stage = number - 1, .key = parameter->name};
        const std::string old = file.codeAt(place);
        using enum ParameterInfo::Kind;
        const std::string code = parameter->kind == Flag      ? (old == "True" ? "False" : "True")
                                 : parameter->kind == Integer ? std::to_string(2 + upTo(9))
                                 : old.empty()                ? parameter->fallback
                                                              : old + " if True else None";
        if (code.empty())
            break;
        return {"argument", number, edit::SetCode{place, code}, edit::SetCode{place, old}};
    }
    case 6: return {"note", number, edit::SetNote{number, "it's \"here\" \\"}};
    default: {
        constexpr const char* ops[] = {"cache", "batch", "shuffle", "take", "map", "repeat"};
        return {"insert", number, edit::InsertStages{number, {findStageEntry(ops[upTo(std::size(ops))])->initial}}};
    }
    }
    return drawnFor(file);
}

std::string EditTrials::faultOf(const OpenFile& before, const Drawn& drawn, const OpenFile& after) const {
    if (!after.script())
        return "It is no script any more";
    const OpenFile listed = OpenFile(before.stageList()).edited(drawn.edit);
    const int focus = listed.editedStage() > 0 ? listed.editedStage() : drawn.stage;
    const int patchedFocus = after.editedStage() > 0 ? after.editedStage() : drawn.stage;
    const bool isShared = changesOthers(before, drawn.stage) || (drawn.kind == "move" && changesOthers(before, focus));
    if (!isShared && drawn.kind != "argument" && lineagesOf(listed) != lineagesOf(after))
        return "It has other stages than the list";
    if (drawn.kind != "delete" && lineageOf(listed, focus) != lineageOf(after, patchedFocus))
        return "The stage is not that of the list";
    if (drawn.kind == "note" && after.stageList().stages[focus - 1].note != listed.stageList().stages[focus - 1].note)
        return "The note is not that of the list";
    const auto importsSomething = [&] {
        return unifiedText(changesBetween(before.subject(), after.subject())).find("\n+import ") != std::string::npos;
    };
    if (drawn.inverse && !importsSomething())
        if (const auto left = changesBetween(before.subject(), after.edited(*drawn.inverse).subject()); !left.empty())
            return "The opposite edit leaves\n" + unifiedText(left);
    return {};
}

void EditTrials::tryOn(Script script, const Scratch& scratch) {
    if (upTo(3) == 0 && !script.notebook)
        script.text = QString::fromStdString(script.text).replace("\r\n", "\n").replace("\n", "\r\n").toStdString();
    std::vector history{OpenFile(script)};
    const std::size_t count = history[0].stageList().stages.size();
    if (count == 0 || count > 100)
        return;
    ++m_scripts;
    for (int i = 0; i < editsInARow && !history.back().stageList().stages.empty(); ++i) {
        const OpenFile before = history.back();
        const Drawn drawn = drawnFor(before);
        const std::string what = fmt::format("{}: {} of stage {}: ", script.file, drawn.kind, drawn.stage);
        try {
            history.push_back(before.edited(drawn.edit));
        } catch (const Error& error) {
            ++refused;
            ++m_outcomes[drawn.kind + " refused: " + withoutPlaces(error.message)];
            if (qEnvironmentVariableIsSet("SHAPESCOPE_EDIT_REFUSALS"))
                fmt::print("{}{}\n    {}\n", what, error.message,
                           before.outline().stage(drawn.stage)->span.text().substr(0, 200));
            continue;
        }
        ++made;
        ++m_outcomes[drawn.kind];
        std::string fault;
        try {
            fault = faultOf(before, drawn, history.back());
        } catch (const Error& error) {
            fault = error.message;
        }
        if (!fault.empty())
            faults.push_back(what + fault + "\n" +
                             unifiedText(changesBetween(before.subject(), history.back().subject())));
    }
    // The last revision is saved, all is undone, and that is saved.
    const auto saved = [&](Script revision) {
        revision.modules.clear();
        const std::string path = revision.file = scratch.path(script.notebook ? "saved.ipynb" : "saved.py");
        saveEdited(revision, path);
        return path;
    };
    const std::string original = script.notebook ? *script.notebook : readFile(saved(script));
    const Script& last = *history.back().script();
    if (lineagesOf(history.back()) !=
        lineagesOf(
            OpenFile(Script{last.file, std::get<Script>(openSubject(saved(last))).text, last.base, last.modules})))
        faults.push_back(script.file + ": The saved file has other stages");
    const Script undone = revertedTo(script, last);
    std::filesystem::remove(scratch.path("saved.ipynb"));
    if (readFile(saved(undone)) != original || !changesBetween(script, undone).empty())
        faults.push_back(script.file + ": Undoing gives other bytes");
    if (const QString folder = qEnvironmentVariable("SHAPESCOPE_EDIT_RESULTS"); !folder.isEmpty())
        writeFile(fmt::format("{}/{}.py", folder.toStdString(), m_scripts), last.text);
}

std::string EditTrials::summary() const {
    std::string text = fmt::format("{} scripts, {} edits made, {} refused", m_scripts, made, refused);
    for (const auto& [outcome, count] : m_outcomes)
        text += fmt::format("\n{:5} {}", count, outcome);
    return text;
}

} // namespace shapescope::testing
