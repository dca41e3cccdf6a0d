#include "core/inspect/inspect.h"
#include "core/pipeline/library.h"

#include <algorithm>

namespace shapescope {
namespace {

/// A long loop at the top of a script assigns without end.
constexpr std::size_t mostTensors = 2'000;

std::vector<StageReport> stageReports(const Plan& plan) {
    const auto* pipeline = std::get_if<Pipeline>(&plan.subject());
    std::vector<StageReport> reports;
    for (const TracedStage& stage : plan.stages()) {
        // A disabled or misspelt stage keeps its own name.
        const std::string op = pipeline ? pipeline->stages[stage.number - 1].op : std::string(stage.op->stage->op);
        const Op* record = pipeline ? library().findStage(op) : stage.op;
        StageReport report{.number = stage.number,
                           .op = op,
                           .title = record ? std::string(record->stage->title) : op,
                           .line = plan.lineOf(stage.number),
                           .inputs = stage.inputs};
        if (const DatasetType* type = plan.typeOf(stage.number))
            report.type = *type;
        report.canRun = report.type && stage.isBuilt &&
                        std::ranges::all_of(stage.inputs, [&](int input) { return reports[input - 1].canRun; });
        reports.push_back(std::move(report));
    }
    return reports;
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

std::vector<TensorReport> tensorReports(const Plan& plan) {
    std::vector<TensorReport> reports;
    for (const Assignment& assignment : plan.interpreter().assignments()) {
        if (!assignment.value.is(Value::Kind::Tensor) || assignment.value.isDataset())
            continue;
        const int line = assignment.span.line();
        const auto isRepeat = [&](const TensorReport& other) {
            return other.line == line && other.name == assignment.name;
        };
        if (reports.size() == mostTensors || std::ranges::any_of(reports, isRepeat))
            continue;
        const TensorType& type = assignment.value.symbol().type();
        reports.push_back({assignment.name, line, type, fetchedShape(plan.trace(), type)});
    }
    return reports;
}

} // namespace

int Report::count(Severity severity) const {
    return static_cast<int>(std::ranges::count(diagnostics, severity, &Diagnostic::severity));
}

Report outline(Subject subject, PlanOptions options) {
    const auto plan = std::make_shared<const Plan>(std::move(subject), std::move(options));
    return {.plan = plan, .stages = stageReports(*plan), .tensors = tensorReports(*plan)};
}

Report check(Subject subject, PlanOptions options) {
    return check(outline(std::move(subject), std::move(options)));
}

Report check(Report outline) {
    outline.diagnostics = checks::diagnose(*outline.plan, outline.plan->options().cancel);
    return outline;
}

Report checkForRun(Subject subject, PlanOptions options) {
    Report report = outline(std::move(subject), std::move(options));
    report.diagnostics = checks::diagnosePlan(*report.plan);
    return report;
}

void addFixes(Report& report, const Cancel& cancel) {
    for (Diagnostic& diagnostic : report.diagnostics)
        if (diagnostic.severity == Severity::Error || diagnostic.severity == Severity::Warning)
            diagnostic.fixes = findFixes(*report.plan, diagnostic, cancel);
}

bool stopsBeforeRunning(const Report& checked) {
    return std::ranges::any_of(checked.diagnostics, [](const Diagnostic& diagnostic) {
        return diagnostic.severity == Severity::Error && !diagnostic.foreseen;
    });
}

} // namespace shapescope
