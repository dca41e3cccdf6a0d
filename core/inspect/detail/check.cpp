#include "core/checks/fixes/script_patching.h"
#include "core/inspect/detail/aliases.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/models.h"
#include "core/inspect/detail/specs.h"
#include "core/inspect/detail/windows.h"
#include "core/inspect/inspect.h"
#include "core/inspect/recorded/recorded_report.h"
#include "core/ops/keras/models/session.h"
#include "core/pipeline/coverage.h"
#include "core/pipeline/library.h"
#include "core/pipeline/questions.h"
#include "core/pipeline/scripts/script_code.h"

#include <algorithm>

namespace shapescope {
namespace {

/// A long loop at the top of a script assigns without end.
constexpr std::size_t mostTensors = 2'000;

std::vector<StageReport> stageReports(const Plan& plan, SpecMaker& specs) {
    const auto* pipeline = std::get_if<Pipeline>(&plan.subject());
    std::vector<StageReport> reports;
    for (const TracedStage& stage : plan.stages()) {
        // A disabled or misspelt stage keeps its own name.
        const std::string op =
            pipeline ? pipeline->stages[stage.number - 1].op : std::string(writtenOp(stage).stage->op);
        const Op* record = pipeline ? library().findStage(op) : &writtenOp(stage);
        StageReport report{.number = stage.number,
                           .op = op,
                           .title = record ? std::string(record->stage->title) : op,
                           .line = plan.lineOf(stage.number),
                           .inputs = stage.inputs};
        report.enabled = pipeline ? pipeline->stages[stage.number - 1].enabled : record == stage.op;
        if (!pipeline)
            report.span = stage.site.span;
        if (!pipeline && report.enabled && stage.op->parameters.starts_with("self") &&
            report.span.contains(stage.site.name))
            report.span.begin = stage.site.name.begin;
        if (const DatasetType* type = plan.typeOf(stage.number))
            report.type = specs(*type);
        for (const Argument& argument : stage.arguments)
            report.arguments.push_back({argument.keyword, std::string(argument.span.text())});
        report.canRun = report.type && stage.isBuilt &&
                        std::ranges::all_of(stage.inputs, [&](int input) { return reports[input - 1].canRun; });
        reports.push_back(std::move(report));
    }
    for (const Assignment& assignment : plan.interpreter().assignments())
        if (const int stage = plan.interpreter().tracer().stageOf(assignment.value); stage > 0 && !pipeline)
            reports[stage - 1].variable = assignment.name;
    addAliases(plan, reports);
    markWindows(reports);
    return reports;
}

void addComparedClasses(const Step& step, std::vector<StageReport>& stages) {
    const bool compares = step.is({OpKind::Equal, OpKind::NotEqual});
    if (!compares || step.stage < 1 || step.stage > std::ssize(stages) || step.operands.size() < 2)
        return;
    for (const int side : {0, 1}) {
        const std::optional<TensorType>& label = step.operands[side].type;
        const std::optional<Tensor>& numbers = step.operands[1 - side].constant;
        const ClassNames names = label && label->meaning ? label->meaning->classNames : nullptr;
        if (!names || !numbers || !isInteger(numbers->dtype()))
            continue;
        for (const Index number : numbers->integers())
            if (number >= 0 && number < std::ssize(*names))
                stages[step.stage - 1].comparedClasses.push_back((*names)[number]);
    }
}

/// The shape that a session's `run`, or `eval`, last gave for this tensor.
std::optional<Shape> fetchedShape(const Trace& trace, const TensorType& type) {
    std::optional<Shape> shape;
    for (const TracedCall& call : trace.calls) {
        const Step& step = *call.step;
        if ((!step.op.ends_with("Session.run") && step.op != "Tensor.eval") || !type.maker)
            continue;
        const Operand* fetches = step.op == "Tensor.eval" ? step.operand(0) : step.operand("fetches");
        if (!fetches)
            continue;
        const std::span<const Operand> fetched = fetches->type ? std::span(fetches, 1) : std::span(fetches->items);
        for (std::size_t i = 0; i < fetched.size() && fetched.size() == call.results.size(); ++i)
            if (fetched[i].type && fetched[i].type->maker == type.maker && call.results[i].shape().isFull())
                shape = call.results[i].shape().sizes();
    }
    return shape;
}

std::vector<TensorReport> tensorReports(const Plan& plan, SpecMaker& specs) {
    std::vector<TensorReport> reports;
    for (const Assignment& assignment : plan.interpreter().assignments()) {
        if (!assignment.value.is(Value::Kind::Tensor) || assignment.value.isDataset() ||
            keras::Session::of(plan.interpreter().tracer()).producerOf(assignment.value))
            continue;
        const int line = assignment.span.line();
        const auto isRepeat = [&](const TensorReport& other) {
            return other.line == line && other.name == assignment.name;
        };
        if (reports.size() == mostTensors || std::ranges::any_of(reports, isRepeat))
            continue;
        const TensorType& type = assignment.value.symbol().type();
        reports.push_back({assignment.name, line, specs(type), fetchedShape(plan.trace(), type)});
    }
    return reports;
}

} // namespace

Report outline(Subject subject, PlanOptions options) {
    const auto plan = std::make_shared<const Plan>(std::move(subject), std::move(options));
    if (const live::RecordedStages* recorded = plan->recorded()) {
        const auto& files = recorded->recording->files;
        Report report{.file = std::get<Script>(plan->subject()).file,
                      .source = files.contains(1) ? files.at(1) : nullptr,
                      .output = plan->output(),
                      .analysis = std::make_shared<const Analysis>(Analysis{plan})};
        describeRecording(report, *recorded);
        return report;
    }
    SpecMaker specs;
    Report report{.file = std::visit([](const auto& what) { return what.file; }, plan->subject()),
                  .stages = stageReports(*plan, specs),
                  .output = plan->output(),
                  .tensors = tensorReports(*plan, specs),
                  .models = modelReports(*plan, specs),
                  .coverage = coverageOf(*plan),
                  .questions = questionsOf(*plan),
                  .pipelines = pipelinesIn(*plan),
                  .modelStage = proposedModelStage(*plan),
                  .analysis = std::make_shared<const Analysis>(Analysis{plan})};
    if (const auto* script = std::get_if<Script>(&plan->subject()))
        report.source = checks::sourceOf(*script, {});
    for (const TracedCall& call : plan->trace().calls)
        addComparedClasses(*call.step, report.stages);
    return report;
}

Report check(Subject subject, PlanOptions options) {
    return check(outline(std::move(subject), std::move(options)));
}

Report check(Report outline) {
    const Plan& plan = planOf(outline);
    setDiagnostics(outline, checks::diagnose(plan, plan.options().cancel));
    return outline;
}

Report checkForRun(Subject subject, PlanOptions options) {
    Report report = outline(std::move(subject), std::move(options));
    setDiagnostics(report, checks::diagnosePlan(planOf(report)));
    return report;
}

void addFixes(Report& report, const Cancel& cancel) {
    std::vector<checks::Diagnostic> diagnostics = report.analysis->diagnostics;
    for (checks::Diagnostic& diagnostic : diagnostics)
        if (diagnostic.severity == Severity::Error || diagnostic.severity == Severity::Warning)
            diagnostic.fixes = findFixes(planOf(report), diagnostic, cancel);
    setDiagnostics(report, std::move(diagnostics));
}

bool stopsBeforeRunning(const Report& checked) {
    return std::ranges::any_of(checked.diagnostics, [](const Diagnostic& diagnostic) {
        return diagnostic.severity == Severity::Error && !diagnostic.foreseen;
    });
}

} // namespace shapescope
