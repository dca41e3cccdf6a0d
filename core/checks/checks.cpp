#include "core/checks/checks.h"

#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/codes.h"
#include "core/checks/faults.h"
#include "core/checks/foresight.h"
#include "core/checks/graph_broadcasts.h"
#include "core/checks/lessons.h"
#include "core/checks/torch/torch_checks.h"
#include "core/checks/warnings/warnings.h"
#include "core/pipeline/dataflow/dataflow_of.h"
#include "core/pipeline/live/answering.h"
#include "core/pipeline/scripts/stage_notes.h"
#include "core/pipeline/scripts/trace_script.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

/// How many records of each source `diagnose` reads.
constexpr Index firstRecords = 48;
/// How many records are measured when a run meets a batch that cannot be stacked.
constexpr Index measuredRecords = 1'000;

Severity severityOf(Finding::Kind kind) {
    switch (kind) {
    case Finding::Kind::Warning: return Severity::Warning;
    case Finding::Kind::Note: return Severity::Note;
    case Finding::Kind::Unsupported: return Severity::Unsupported;
    default: return Severity::Error;
    }
}

int listingOrder(const Diagnostic& diagnostic) {
    switch (diagnostic.severity) {
    case Severity::Error: return diagnostic.foreseen ? 1 : 0;
    case Severity::Unsupported: return 2;
    default: return diagnostic.severity == Severity::Warning ? 3 : 4;
    }
}

/// A pipeline's stage lists the codes that it silences, and a script's line names them in a comment.
bool isSilenced(const Plan& plan, const Diagnostic& diagnostic) {
    const auto silences = [&](const Place& place) {
        if (const auto* pipeline = std::get_if<Pipeline>(&plan.subject()))
            return place.stage > 0 &&
                   std::ranges::count(pipeline->stages[place.stage - 1].silence, diagnostic.code.name) > 0;
        const auto says = [&](const Span& span) {
            std::string_view line = span ? span.source->lineText(span.begin) : "";
            // A line that a backslash or a string continues has its comment further down.
            if (span && span.source->text().find(silenceWords) != std::string::npos)
                line = span.source->lineText(syntax::CommentIndex(span.source).freeLineEnd(span.begin));
            const std::size_t comment = line.find(silenceWords);
            return comment != std::string_view::npos && isAmong(diagnostic.code.name, line.substr(comment));
        };
        return says(place.span) || (place.stage > 0 && says(plan.stage(place.stage).site.name));
    };
    return diagnostic.severity != Severity::Error && diagnostic.severity != Severity::Unsupported &&
           (silences(diagnostic.place) || (diagnostic.cause && silences(diagnostic.cause->place)));
}

void addOrReplace(std::vector<Diagnostic>& all, Diagnostic diagnostic) {
    const auto same =
        std::ranges::find_if(all, [&](const Diagnostic& other) { return isSameFault(other, diagnostic); });
    if (same == all.end())
        all.push_back(std::move(diagnostic));
    else
        *same = std::move(diagnostic);
}

/// A function that builds two datasets says the same of each.
bool readAlike(const Diagnostic& first, const Diagnostic& second) {
    const auto shown = [](const Diagnostic& one) {
        const bool hasRecord = !one.witnesses.empty() && !one.witnesses.back().records.empty();
        return std::tuple(one.cause ? one.cause->place.span : Span(),
                          hasRecord ? one.witnesses.back().records[0].file : "");
    };
    return first.code == second.code && first.severity == second.severity && first.place.span &&
           first.place.span == second.place.span && first.place.line == second.place.line &&
           first.message == second.message && shown(first) == shown(second);
}

std::vector<Diagnostic> withoutRepeats(std::vector<Diagnostic> all) {
    std::vector<Diagnostic> kept;
    std::map<std::size_t, int> times;
    for (Diagnostic& diagnostic : all) {
        const auto known =
            std::ranges::find_if(kept, [&](const Diagnostic& one) { return readAlike(one, diagnostic); });
        if (++times[known - kept.begin()] == 1)
            kept.push_back(std::move(diagnostic));
    }
    for (const auto& [position, count] : times)
        if (count > 1)
            kept[position].message += fmt::format(" ({} times)", count);
    return kept;
}

std::vector<Diagnostic> listed(const Plan& plan, std::vector<Diagnostic> all) {
    std::erase_if(all, [&](const Diagnostic& diagnostic) { return isSilenced(plan, diagnostic); });
    std::ranges::stable_sort(all, {}, listingOrder);
    return withoutRepeats(std::move(all));
}

std::vector<Diagnostic> withWarnings(const Plan& plan, const Dataflow& flow, std::vector<Diagnostic> all,
                                     const Cancel& cancel) {
    for (Diagnostic& warning : graphBroadcastsOf(plan, flow))
        addOrReplace(all, std::move(warning));
    for (Diagnostic& warning : warningsOf(flow, cancel))
        addOrReplace(all, std::move(warning));
    return listed(plan, std::move(all));
}

std::vector<Diagnostic> findingsOf(const Plan& plan, const Dataflow& flow) {
    const std::vector<int> running = plan.output() ? plan.ancestry(plan.output()) : std::vector<int>();
    std::vector<Diagnostic> all;
    for (const Finding& finding : plan.trace().findings) {
        Diagnostic& diagnostic =
            all.emplace_back(diagnosticOf(flow, finding.fault, severityOf(finding.kind), finding.statement));
        diagnostic.foreseen = finding.kind == Finding::Kind::Foreseen;
        if (const Span& span = finding.fault.span;
            diagnostic.severity == Severity::Unsupported && span.line() > 0 && span.line() != diagnostic.place.line)
            diagnostic.cause =
                Cause{{0, span.line(), span}, fmt::format("{} is not followed", openingPlaceWords(span))};
        if (diagnostic.foreseen && diagnostic.place.stage != 0 &&
            std::ranges::count(running, diagnostic.place.stage) == 0)
            diagnostic.severity = Severity::Warning;
    }
    if (const auto* pipeline = std::get_if<Pipeline>(&plan.subject()); pipeline && pipeline->lesson)
        std::ranges::move(mistakesIn(*pipeline->lesson), std::back_inserter(all));
    return all;
}

void countShapes(const Plan& plan, Diagnostic& diagnostic, Index records, const Cancel& cancel) {
    const std::vector<SuspectOperand> suspects = suspectsOf(*diagnostic.fault);
    if (diagnostic.code != code::BatchShapesDiffer || suspects.empty() || suspects[0].component < 0)
        return;
    const int input = suspects[0].operand->type->dataset->stage;
    Observations seen = probe(plan, input, records, cancel).evidence.observations;
    if (suspects[0].component >= std::ssize(seen[input].components))
        return;
    const std::map<Shape, Index>& shapes = seen[input].components[suspects[0].component].shapes;
    diagnostic.shapeCounts.assign(shapes.begin(), shapes.end());
    std::ranges::stable_sort(diagnostic.shapeCounts, std::greater(), &std::pair<Shape, Index>::second);
}

/// A live run can tell which line of a py_function's code has made the shape that does not fit.
void blameWithinPython(const Plan& plan, Diagnostic& diagnostic, const Cancel& cancel) {
    if (!diagnostic.cause || !diagnostic.cause->step || diagnostic.code == code::DTypeMismatch)
        return;
    if (const auto [span, shape] = shapeOriginIn(plan, *diagnostic.cause->step, cancel); span)
        diagnostic.cause = Cause{{diagnostic.cause->place.stage, span.line(), span},
                                 fmt::format("the Python code makes the shape {} here", shape),
                                 "makes " + shape};
}

/// One diagnostic for each kind of failure, with the records of all that are like it.
std::vector<Diagnostic> failuresOf(const Plan& plan, const Dataflow& flow, const RunEvidence& evidence, Index measured,
                                   const Cancel& cancel) {
    std::vector<Diagnostic> all;
    for (const FaultPtr& fault : evidence.failures) {
        auto like = std::ranges::find_if(all, [&](const Diagnostic& other) {
            return other.code == fault->code && other.fault->stage == fault->stage && other.fault->span == fault->span;
        });
        if (like == all.end()) {
            like = all.insert(like, diagnosticOf(flow, *fault, Severity::Error));
            countShapes(plan, *like, measured, cancel);
            blameWithinPython(plan, *like, cancel);
        }
        if (evidence.failureCount == 1)
            break;
        ++like->badCount;
        if (!fault->witnesses.empty() && !fault->witnesses.back().records.empty())
            like->badRecords.push_back(fault->witnesses.back().records.front());
    }
    if (all.size() == 1 && evidence.failureCount > 1)
        all[0].badCount = evidence.failureCount;
    return all;
}

/// A failure and what was foreseen of it need not underline the same text.
void removeForeseen(std::vector<Diagnostic>& all, const Diagnostic& failure) {
    std::erase_if(all, [&](const Diagnostic& other) {
        return other.foreseen && other.code == failure.code && other.place.stage == failure.place.stage;
    });
}

/// After a run of the output, which says nothing of the script's other datasets.
void demoteForeseen(const Plan& plan, std::vector<Diagnostic>& all) {
    const std::vector<int> running = plan.ancestry(plan.output());
    for (Diagnostic& diagnostic : all)
        if (diagnostic.foreseen && diagnostic.severity == Severity::Error &&
            (diagnostic.place.stage == 0 || std::ranges::count(running, diagnostic.place.stage) > 0))
            diagnostic.severity = Severity::Warning;
}

void addForeseen(const Plan& plan, const Dataflow& flow, const RunEvidence& sample, std::vector<Diagnostic>& all,
                 const Cancel& cancel) {
    for (Diagnostic& failure : failuresOf(plan, flow, sample, firstRecords, cancel)) {
        // A failure that the first records do not meet may lie beyond the last element that is taken.
        if (failure.severity == Severity::Error && shortBatchOf(flow, *failure.fault) &&
            firstMatching(flow.stage(sample.stage).lane(), {OpKind::Take, OpKind::TakeWhile}))
            failure.severity = Severity::Warning;
        failure.foreseen = true;
        removeForeseen(all, failure);
        if (std::ranges::none_of(all, [&](const Diagnostic& known) { return isSameFault(known, failure); }))
            all.push_back(std::move(failure));
    }
}

/// The recording's failures are known already. A replay adds only those of whatever takes its elements.
std::vector<Diagnostic> withOwnFailures(const live::RecordedStages& recorded, std::vector<Diagnostic> all,
                                        const RunEvidence& evidence) {
    for (const FaultPtr& fault : evidence.failures) {
        const auto isIt = [&](const auto& entry) { return entry.second->message == fault->message; };
        if (std::ranges::none_of(recorded.recordFailures, isIt) && std::ranges::none_of(recorded.batchFailures, isIt))
            all.insert(all.begin(),
                       {.code = fault->code,
                        .message = fault->message,
                        .help = fault->help,
                        .place = {fault->stage, fault->stage ? recorded.stage(fault->stage).span.line() : 0}});
    }
    return all;
}

} // namespace

std::vector<Diagnostic> diagnosePlan(const Plan& plan) {
    if (plan.recorded())
        return listed(plan, diagnoseRecording(plan, plan.options().cancel));
    const Dataflow flow = dataflowOf(plan, {}, plan.options().cancel);
    return withWarnings(plan, flow, findingsOf(plan, flow), plan.options().cancel);
}

std::vector<Diagnostic> diagnose(const Plan& plan, const Cancel& cancel) {
    if (plan.recorded())
        return listed(plan, diagnoseRecording(plan, cancel));
    return diagnoseFrom(plan, foresee(plan, firstRecords, cancel), cancel);
}

std::vector<Diagnostic> diagnoseFrom(const Plan& plan, const Foresight& foresight, const Cancel& cancel) {
    RunEvidence seen = foresight.output.evidence;
    for (const RunEvidence& other : foresight.others)
        seen.observations.insert(other.observations.begin(), other.observations.end());
    const Dataflow flow = dataflowOf(plan, std::move(seen), cancel);
    std::vector<Diagnostic> all = findingsOf(plan, flow);
    if (flow.run.complete)
        demoteForeseen(plan, all);
    addForeseen(plan, flow, flow.run, all, cancel);
    for (const RunEvidence& other : foresight.others)
        addForeseen(plan, flow, other, all, cancel);
    for (Diagnostic& diagnostic : all) {
        if (diagnostic.code == code::FileMissing && !isFollowedWholly(plan)) {
            diagnostic.severity = Severity::Warning;
            diagnostic.foreseen = true;
        }
    }
    return withWarnings(plan, flow, std::move(all), cancel);
}

std::vector<Diagnostic> diagnoseRun(const Plan& plan, std::vector<Diagnostic> before, const RunEvidence& evidence,
                                    const Cancel& cancel) {
    if (plan.recorded())
        return withOwnFailures(*plan.recorded(), std::move(before), evidence);
    const Dataflow flow = dataflowOf(plan, evidence, cancel);
    std::vector<Diagnostic> all = failuresOf(plan, flow, evidence, measuredRecords, cancel);
    for (const Diagnostic& failure : all)
        removeForeseen(before, failure);
    // A run of an earlier stage says nothing about what is foreseen of a later one.
    if (evidence.stage == plan.output())
        demoteForeseen(plan, before);
    all.insert(all.end(), std::make_move_iterator(before.begin()), std::make_move_iterator(before.end()));
    return withWarnings(plan, flow, std::move(all), cancel);
}

} // namespace shapescope::checks
