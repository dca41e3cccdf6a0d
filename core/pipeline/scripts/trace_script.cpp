#include "core/pipeline/scripts/trace_script.h"

#include "core/base/text.h"
#include "core/pipeline/scripts/builders.h"
#include "core/pipeline/trace_pipeline.h"
#include "core/trace/control_flow.h"
#include "core/trace/python/state.h"

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

/// The stage in the variable `name`, or in the last one assigned if `name` is empty; 0 if there is none.
int assignedStage(const Interpreter& interpreter, std::string_view name) {
    const std::vector<Assignment>& assignments = interpreter.assignments();
    for (auto assignment = assignments.rbegin(); assignment != assignments.rend(); ++assignment)
        if (name.empty() || assignment->name == name)
            if (const int stage = interpreter.tracer().stageOf(assignment->value))
                return stage;
    return 0;
}

/// A dataset that came from one call together with others is no stage yet. This gives it as one, written at `span`.
Value asStage(const Value& value, const Span& span, Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    if (!value.isDataset() || tracer.stageOf(value) != 0)
        return value;
    const Op& source = *tracer.registry().findStage("dataset");
    for (const TracedStage& stage : tracer.trace().stages)
        if (stage.op == &source && stage.dataset && stage.arguments[0].value.identical(value))
            return stage.dataset;
    try {
        return interpreter.state().callStage(source, {{value, span}}, {span, span});
    } catch (const Fault& fault) {
        return tracer.recover(fault);
    }
}

/// Makes a stage of every dataset that a variable is left with, so that any of them can be the output.
void stageVariables(Interpreter& interpreter) {
    std::vector<Assignment>& assignments = interpreter.state().assignments;
    std::map<std::string, const Assignment*> latest;
    for (const Assignment& assignment : assignments)
        latest[assignment.name] = &assignment;
    for (Assignment& assignment : assignments) {
        if (assignment.name == "_" || latest[assignment.name] != &assignment || !assignment.value.isDataset())
            continue;
        Span name = assignment.span;
        if (const std::size_t at = name.text().find(assignment.name); at != std::string_view::npos) {
            name.begin += at;
            name.end = name.begin + assignment.name.size();
        }
        assignment.value = asStage(assignment.value, name, interpreter);
    }
}

/// Gives the stage of the first dataset that it returns, else the last that it makes, else 0.
int callBuilder(const Builder& builder, const Script& script, Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    // The call is not the script's own text, so nothing may edit it there.
    const SourcePlace place{SourcePlace::Kind::ImportedModule, script.file, -1, "", builder.definition.line()};
    const std::size_t firstFinding = tracer.trace().findings.size();
    interpreter.run(std::make_shared<Source>("_ = " + builder.call, place));
    Value result = interpreter.global("_").value_or(Value());
    // An estimator's input function is often made by another function.
    if (const auto inner = interpreter.describeFunction(result); inner && !builder.lastStage(tracer.trace())) {
        std::vector<std::string> arguments;
        for (const std::string& parameter : inner->parameters)
            arguments.push_back(parameter + "=...");
        interpreter.run(std::make_shared<Source>("_ = _(" + joined(arguments) + ")", place));
        result = interpreter.global("_").value_or(Value());
    }
    // The real caller may have fetched the data, and may pass values where the defaults are None.
    interpreter.state().loseCertainty();
    const std::string_view header = builder.definition.text().substr(0, builder.definition.text().find("):"));
    for (Finding& finding : std::span(tracer.trace().findings).subspan(firstFinding)) {
        const Code& kind = finding.fault.code;
        if (finding.kind == Finding::Kind::Error && header.find("None") != std::string_view::npos &&
            (kind == code::StructureMismatch || kind == code::InvalidArgument || kind == code::PythonError))
            finding.kind = Finding::Kind::Warning;
    }
    for (const Value& leaf : leavesOf(result))
        if (const int stage = tracer.stageOf(asStage(leaf, leaf.made ? leaf.made : builder.definition, interpreter)))
            return stage;
    return builder.lastStage(tracer.trace());
}

/// Helpers are called only if their users do not get as far as a stage. The last pipeline with a type is chosen.
int callBuilders(const std::vector<Builder>& builders, const Script& script, Interpreter& interpreter) {
    const std::vector<TracedStage>& stages = interpreter.tracer().trace().stages;
    int chosen = 0;
    for (const bool helpers : {false, true}) {
        if (chosen != 0)
            break;
        for (const Builder& builder : builders) {
            const bool isDue = builder.isHelper == helpers && !builder.lastStage(interpreter.tracer().trace());
            const int stage = isDue ? callBuilder(builder, script, interpreter) : 0;
            if (stage != 0 && (chosen == 0 || stages[stage - 1].dataset || !stages[chosen - 1].dataset))
                chosen = stage;
        }
    }
    return chosen;
}

/// An error that follows code which was passed over, and on which no stage depends, is only a warning.
void softenSideErrors(Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    if (tracer.trace().stages.empty())
        return;
    std::vector<Span> unneeded = interpreter.state().lateErrors;
    const auto need = [&](const Value& value) {
        if (const Value* opaque = value.findOpaque())
            std::erase(unneeded, opaque->opaque().span);
    };
    for (const TracedStage& stage : tracer.trace().stages)
        for (const Argument& argument : stage.arguments)
            need(argument.value);
    for (const Assignment& assignment : interpreter.assignments())
        if (tracer.stageOf(assignment.value) != 0)
            need(assignment.value);
    for (Finding& finding : tracer.trace().findings)
        if (finding.kind == Finding::Kind::Error && std::ranges::count(unneeded, finding.fault.span) > 0)
            finding.kind = Finding::Kind::Warning;
}

int chooseOutput(const Script& script, const PlanOptions& options, Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    if (const int stage = assignedStage(interpreter, options.output))
        return stage;
    if (options.output.empty() && !tracer.trace().stages.empty())
        return static_cast<int>(tracer.trace().stages.size());

    // A type alone is no value to pass: it answers where a stage needs it.
    Settings values = options.overrides;
    std::erase_if(values, [&](const Setting& setting) { return !interpreter.state().pinned.contains(setting.name); });
    const std::vector<Builder> builders = buildersIn(script.text, values);
    if (options.output.empty())
        return callBuilders(builders, script, interpreter);
    Error error(code::UnknownName, "The script has no dataset called {}", excerpt(options.output));
    if (const auto named = std::ranges::find(builders, options.output, &Builder::name); named != builders.end()) {
        const int made = named->lastStage(tracer.trace());
        if (const int stage = made != 0 ? made : callBuilder(*named, script, interpreter))
            return stage;
        error = unsupported(fmt::format("Following {} as far as its dataset", options.output));
    } else if (const Value held = interpreter.global(options.output).value_or(Value()); held.is(Value::Kind::Opaque)) {
        tracer.reportNeeded(held.opaque());
        return 0;
    } else {
        syntax::Names names;
        for (const Assignment& assignment : interpreter.assignments())
            if (tracer.stageOf(assignment.value) && !syntax::contains(names, assignment.name))
                names.push_back(assignment.name);
        for (const Builder& builder : builders)
            names.push_back(builder.name);
        error.help = names.empty() ? "" : "Choose from " + joined(names);
    }
    tracer.statement = {};
    tracer.recover(Fault(std::move(error), {}, 0));
    return 0;
}

} // namespace

int traceScript(const Script& script, const PlanOptions& options, Interpreter& interpreter) {
    interpreter.state().journal.isKept = true;
    pinSettings(options.overrides, script.file, interpreter);
    interpreter.run(std::make_shared<Source>(script.text, SourcePlace{.file = script.file}));
    stageVariables(interpreter);
    const int output = chooseOutput(script, options, interpreter);
    softenSideErrors(interpreter);
    return output;
}

bool isFollowedWholly(const Plan& plan) {
    return !std::holds_alternative<Script>(plan.subject()) || plan.interpreter().state().isCertain();
}

} // namespace shapescope
