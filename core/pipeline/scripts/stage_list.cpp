#include "core/pipeline/scripts/stage_list.h"

#include "core/pipeline/edits.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/scripts/stage_notes.h"

namespace shapescope {
namespace {

std::string withPlainLineEnds(std::string_view code) {
    std::string text(code);
    std::erase(text, '\r');
    return text;
}

Stage listedStage(const ScriptCode& script, int number) {
    const WrittenStage& written = script.stage(number);
    Stage stage{
        .op = std::string(written.op->stage->op), .enabled = written.enabled, .line = script.plan().lineOf(number)};
    for (const WrittenArgument& argument : written.arguments) {
        stage.arguments.set(argument.name, withPlainLineEnds(argument.code));
        if (const std::optional<WrittenDefinition> constant = script.definitionOf(argument);
            constant && !constant->isFunction)
            stage.bindings.set(argument.code, withPlainLineEnds(constant->span.text()));
    }
    if (written.expression) {
        stage.note = notePlaceOf(script, number).note;
        stage.silence = silencedAt(written);
    }
    return stage;
}

} // namespace

Pipeline stageListOf(const ScriptCode& script) {
    const Plan& plan = script.plan();
    const Script& subject = std::get<Script>(plan.subject());
    Pipeline list{.base = subject.base, .origin = subject.file};
    if (plan.recorded())
        return list;
    const auto idOf = [&](int number) {
        Stage& stage = list.stages[number - 1];
        return stage.id = fmt::format("{}_{}", stage.op, number);
    };
    std::map<std::pair<const syntax::Expression*, const Op*>, int> known;
    for (const TracedStage& traced : plan.stages()) {
        // A loop may make thousands of stages of one call.
        const WrittenStage& written = script.stage(traced.number);
        const int first = known.try_emplace({written.expression, written.op}, traced.number).first->second;
        constexpr int mostRead = 200;
        Stage stage = traced.number > mostRead && first < traced.number ? list.stages[first - 1]
                                                                        : listedStage(script, traced.number);
        stage.id.clear();
        std::vector<std::string> ids;
        if (traced.inputs != std::vector{traced.number - 1} || joinsLanes(*written.op) || isSource(stage))
            std::ranges::transform(traced.inputs, std::back_inserter(ids), idOf);
        stage.inputs = ids.empty() ? StageInputs() : StageInputs::list(std::move(ids));
        list.stages.push_back(std::move(stage));
    }
    if (plan.output() != 0 && plan.output() != std::ssize(list.stages))
        list.output = idOf(plan.output());
    return list;
}

} // namespace shapescope
