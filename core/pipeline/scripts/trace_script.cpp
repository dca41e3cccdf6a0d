#include "core/pipeline/scripts/trace_script.h"

#include "core/base/temporarily.h"
#include "core/base/text.h"
#include "core/formats/python_file.h"
#include "core/ops/keras/models/session.h"
#include "core/pipeline/literal.h"
#include "core/pipeline/live/answering.h"
#include "core/pipeline/scripts/builders.h"
#include "core/pipeline/scripts/ends.h"
#include "core/pipeline/trace_pipeline.h"
#include "core/syntax/names.h"
#include "core/trace/control_flow.h"
#include "core/trace/model_values.h"
#include "core/trace/plugins/journal.h"
#include "core/trace/plugins/libraries/conduct_rules.h"
#include "core/trace/plugins/questions/questions.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Gives the stage of the first dataset that it returns, else the last that it makes, else 0.
int callBuilder(const Builder& builder, const Script& script, Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    // The call is not the script's own text, so nothing may edit it there.
    const SourcePlace place{SourcePlace::Kind::ImportedModule, script.file, -1, "", builder.definition.line()};
    const Temporarily calling(interpreter.questions().supplied.isCaller, true);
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
    // The real caller may have fetched the data.
    interpreter.loseCertainty();
    for (const Value& leaf : leavesOf(result)) {
        const Value held =
            leaf.isDataset() ? asStage(leaf, leaf.made ? leaf.made : builder.definition, interpreter) : leaf;
        if (const int stage = tracer.stageOf(held))
            return confirmed({stage, held}, interpreter);
    }
    return confirmed({builder.lastStage(tracer.trace())}, interpreter);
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

/// The last stage that is not one which `fit` or its like has made of other data; 0 if there is none.
int lastWrittenStage(const Trace& trace) {
    for (auto stage = trace.stages.rbegin(); stage != trace.stages.rend(); ++stage)
        if (!stage->op->semantics.is(OpKind::Feed))
            return stage->number;
    return 0;
}

/// An error that follows code which was passed over, and on which no stage depends, is only a warning.
void softenSideErrors(Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    if (lastWrittenStage(tracer.trace()) == 0)
        return;
    std::vector<Span> unneeded = interpreter.lateErrors();
    // What a model objects to follows from known types alone.
    for (const Span& failure : keras::Session::of(tracer).failures)
        std::erase(unneeded, failure);
    const std::vector<bool> isFromModel =
        descendantsOf(tracer.trace().definitions, [](int, const Definition& one) { return isOfModel(one.semantics); });
    for (const Finding& finding : tracer.trace().findings)
        if (const StepPtr& step = finding.fault.step;
            finding.fault.code == code::ModelSetup || (step && readsAny(step->written().operands, isFromModel)))
            std::erase(unneeded, finding.fault.span);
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

/// 0 if no model is trained.
int trainedStage(const Trace& trace) {
    const auto feed = std::ranges::find(trace.feeds, FeedPurpose::Training, &TracedFeed::purpose);
    return feed == trace.feeds.end() ? 0 : feed->stage;
}

int chooseOutput(const Script& script, const PlanOptions& options, Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    if (const int trained = options.prefersTraining && options.output.empty() ? trainedStage(tracer.trace()) : 0)
        return confirmed({trained}, interpreter);
    if (const HeldDataset assigned = assignedDataset(interpreter, options.output); assigned.stage != 0)
        return confirmed(assigned, interpreter);
    if (const int last = lastWrittenStage(tracer.trace()); options.output.empty() && last != 0)
        return confirmed({last}, interpreter);

    // A type alone is no value to pass: it answers where a stage needs it.
    Settings values = options.overrides;
    std::erase_if(values, [&](const Setting& setting) { return !interpreter.pinned().contains(setting.name); });
    const std::vector<Builder> builders = buildersIn(script.text, values);
    if (options.output.empty()) {
        const int built = callBuilders(builders, script, interpreter);
        return built != 0 || tracer.trace().stages.empty() ? built : confirmed({1}, interpreter);
    }
    // A stage that no variable ends up with goes by its number.
    if (const Index number = integerLiteral(options.output).value_or(0); number > 0) {
        if (lastWrittenStage(tracer.trace()) == 0)
            callBuilders(builders, script, interpreter);
        if (number <= std::ssize(tracer.trace().stages))
            return confirmed({static_cast<int>(number)}, interpreter);
    }
    Error error(code::UnknownName, "The script has no dataset called {}", excerpt(options.output));
    if (const auto named = std::ranges::find(builders, options.output, &Builder::name); named != builders.end()) {
        const int made = named->lastStage(tracer.trace());
        if (const int stage = made != 0 ? confirmed({made}, interpreter) : callBuilder(*named, script, interpreter))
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
    interpreter.journalKeeper().isKept = true;
    interpreter.setModuleReader([&script](const std::string& file) { return moduleText(script, file); });
    pinSettings(options.overrides, script.file, interpreter);
    interpreter.run(std::make_shared<Source>(script.text, SourcePlace{.file = script.file}));
    stageVariables(interpreter);
    const int output = chooseOutput(script, options, interpreter);
    softenSideErrors(interpreter);
    Tracer& tracer = interpreter.tracer();
    if (const std::optional<Span> import =
            tracer.trace().stages.empty() ? pyTorchImportOf(interpreter) : std::nullopt) {
        tracer.statement = *import;
        tracer.reportNeeded({*import, "This is a PyTorch script, which only a live run can check"});
    }
    return output;
}

std::optional<Span> pyTorchImportOf(const Interpreter& interpreter) {
    for (const LibraryImport& import : interpreter.libraryImports())
        if (python::isPyTorch(import.path))
            return import.span;
    return std::nullopt;
}

bool isFollowedWholly(const Plan& plan) {
    return !std::holds_alternative<Script>(plan.subject()) || plan.interpreter().isCertain() || wasRunLive(plan);
}

} // namespace shapescope
