#include "core/checks/explanations/entry.h"
#include "core/checks/torch/causes/origins.h"
#include "core/checks/torch/torch_checks.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

/// Of failures in records that differ in their exception or its place.
constexpr std::size_t mostSortsOfFailure = 8;
constexpr std::size_t mostBadRecords = 1'000;

Code codeOfException(const live::RecordedError& error) {
    if (const std::optional<Code> known = codeOfTorchMessage(error.message))
        return *known;
    return error.type == "NameError"                             ? code::UnknownName
           : isAmong(error.type, "SyntaxError IndentationError") ? code::SyntaxError
           : error.type == "AssertionError"                      ? code::AssertionFailed
           : error.type == "IndexError"                          ? code::IndexOutOfRange
                                                                 : code::PythonError;
}

/// "KeyError: 'label'", as one line.
std::string exceptionText(const live::RecordedError& error) {
    constexpr std::size_t longest = 300;
    std::string_view line = trimmed(error.message);
    line = line.substr(0, std::min(line.find('\n'), line.size() > longest ? line.rfind(' ', longest) : line.size()));
    line.remove_suffix(line.ends_with('.'));
    return line.empty() ? error.type : fmt::format("{}: {}", error.type, line);
}

/// Puts the report's stages in place of the dataflow's, and the lines of the calls in place of their stages'.
void renumber(const RecordedFlow& recorded, Diagnostic& diagnostic, const StepPtr& step) {
    const auto stageOf = [&](const StepPtr& call, const Span& span) {
        if (const auto known = recorded.reportStages.find(call.get()); known != recorded.reportStages.end())
            return known->second;
        const auto same = std::ranges::find(recorded.stages.stages, span, &live::RecordedStage::span);
        return span && same != recorded.stages.stages.end() ? same->number : 0;
    };
    diagnostic.place = {stageOf(step, diagnostic.place.span), diagnostic.place.span.line(), diagnostic.place.span};
    if (std::optional<Cause>& cause = diagnostic.cause)
        cause->place.stage = stageOf(cause->step, cause->place.span);
    if (diagnostic.message.starts_with("the ") || diagnostic.message.starts_with("its "))
        diagnostic.message[0] = static_cast<char>(std::toupper(diagnostic.message[0]));
    diagnostic.brief = diagnostic.message;
}

void addOperands(const RecordedFlow& recorded, const FlowValue& op, Diagnostic& diagnostic) {
    constexpr std::size_t mostListed = 4;
    for (const FlowValue* operand : op.operands) {
        const live::Leaf& leaf = recorded.leafOf(*operand);
        std::string name = labelOf(op, operand);
        if (leaf.holder != Holder::Python && diagnostic.operands.size() < mostListed &&
            std::ranges::count(diagnostic.operands, name, &NamedOperand::name) == 0)
            diagnostic.operands.push_back(
                {std::move(name), leaf.holderName + (leaf.holderName.empty() ? "" : " ") + operand->type.text()});
    }
}

Diagnostic diagnosticOfMishap(const RecordedFlow& recorded, const Facts& facts, const Mishap& mishap) {
    const live::RecordedError& error = *mishap.error;
    const live::RecordedStages& stages = recorded.stages;
    const auto faultIn = [](const std::map<live::Id, FaultPtr>& faults, live::Id id) {
        return faults.contains(id) ? faults.at(id) : nullptr;
    };
    const FaultPtr fault = mishap.record  ? faultIn(stages.recordFailures, mishap.record->id)
                           : mishap.batch ? faultIn(stages.batchFailures, mishap.batch->id)
                                          : nullptr;
    const FlowValue* failed = recorded.failed;
    const live::RecordedStep* step = failed ? recorded.sightingOf(*failed).step : nullptr;
    // Where no step says more, the line of the traceback does. That of the loop says nothing of a loader's failure.
    Span span = error.place();
    if (step && (step->at ? step->kind != live::RecordedStep::Kind::Function && step->at.source == span.source &&
                                step->at.line() <= span.line() && span.begin < step->at.end
                          : step->kind == live::RecordedStep::Kind::Transform &&
                                !recorded.recording.object(step->object)->defined))
        span = failed->step->span;
    const live::RecordedPass* pass = recorded.recording.pass(mishap.record  ? mishap.record->pass
                                                             : mishap.batch ? mishap.batch->pass
                                                                            : 0);
    const auto lane =
        std::ranges::find_if(recorded.lanes, [&](const Lane& one) { return pass && one.loader->id == pass->loader; });
    if (fault && lane != recorded.lanes.end() &&
        (!span || (pass->at && span.source == pass->at.source && span.line() == pass->at.line()) ||
         (!mishap.record && !failed &&
          !(recorded.recording.object(lane->loader->collate) &&
            recorded.recording.object(lane->loader->collate)->defined))))
        span = (mishap.record ? lane->source : lane->batches)->step->span;

    Diagnostic found{.code = codeOfException(error), .message = exceptionText(error), .place = {0, span.line(), span}};
    Inquiry inquiry(recorded, facts, found, failed, mishap);
    for (const auto family : {causeInSetup, causeInUnpacking, causeInGradients, causeInBatching, causeInRecords,
                              causeInTransforms, causeInTorchLosses, causeInModules, causeInTensors})
        if (family(inquiry))
            break;
    if (failed && step && step->kind != live::RecordedStep::Kind::Dataset &&
        !(mishap.batch && mishap.batch->error && !mishap.record))
        addOperands(recorded, *inquiry.op, found);
    renumber(recorded, found, nullptr);
    if (fault) {
        found.place.stage = fault->stage;
        found.witnesses = fault->witnesses;
    }
    return found;
}

bool failAlike(const live::RecordedError& first, const live::RecordedError& second) {
    return first.type == second.type && codeOfException(first) == codeOfException(second) &&
           (first.frames.empty() || second.frames.empty() ||
            (first.frames.back().path == second.frames.back().path &&
             first.frames.back().line == second.frames.back().line));
}

/// The failures in the probe's own passes, of which the script would meet the first if it went that far.
std::vector<Mishap> mishapsAhead(const live::Recording& recording) {
    std::vector<Mishap> all;
    for (const live::RecordedPass& pass : recording.passes) {
        for (const live::RecordedRecord* record : pass.records)
            if (pass.isByProbe && record->error)
                all.push_back({&*record->error, record});
        for (const live::RecordedBatch* batch : pass.batches) {
            const live::RecordedRecord* last =
                batch->records.empty() ? nullptr : recording.record(batch->records.back());
            if (pass.isByProbe && batch->error && !(last && last->error))
                all.push_back({&*batch->error, nullptr, batch});
        }
    }
    return all;
}

void addBadRecords(const live::RecordedStages& stages, const std::vector<Mishap>& all, const live::RecordedError& like,
                   Diagnostic& diagnostic) {
    for (const Mishap& mishap : all) {
        if (!mishap.record || !failAlike(*mishap.error, like) || !stages.places.contains(mishap.record->id))
            continue;
        if (++diagnostic.badCount <= static_cast<Index>(mostBadRecords))
            diagnostic.badRecords.push_back(stages.places.at(mishap.record->id));
    }
}

/// A scan reads all; else the script gets there only if it meant to go through that loader to its end.
bool isCertain(const live::Recording& recording, const Mishap& mishap) {
    const live::RecordedPass* own = recording.pass(mishap.record ? mishap.record->pass : mishap.batch->pass);
    return recording.mode != live::Recording::Mode::Look ||
           std::ranges::any_of(recording.passes, [&](const live::RecordedPass& pass) {
               return own && pass.loader == own->loader && !pass.isByProbe &&
                      pass.ending == live::RecordedPass::Ending::Shortened;
           });
}

void addWarnings(const RecordedFlow& recorded, const Facts& facts, std::vector<Diagnostic>& all, const Cancel& cancel) {
    Warnings warnings(recorded.flow);
    checkAll(facts, warnings, cancel);
    const std::size_t shared = warnings.found.size();
    checkRecording(recorded, facts, warnings);
    checkDatasets(recorded, facts, warnings);
    for (std::size_t i = 0; i < warnings.found.size(); ++i) {
        Diagnostic& found = warnings.found[i];
        const auto isIt = [&](const FlowOp& op) { return &op == warnings.places[i]; };
        const auto value = std::ranges::find_if(recorded.flow.values(), isIt);
        const auto stage = std::ranges::find_if(recorded.flow.stages(), isIt);
        const StepPtr step = warnings.places[i]->step;
        Inquiry inquiry(recorded, facts, found, value != recorded.flow.values().end() ? &*value : nullptr);
        if (i < shared)
            advise(inquiry, stage != recorded.flow.stages().end() ? &*stage : nullptr);
        renumber(recorded, found, step);
        const auto isSaid = [&](const Diagnostic& other) {
            const auto blamed = [](const Diagnostic& one) { return (one.cause ? one.cause->place : one.place).span; };
            return (other.code == found.code && other.place.span == found.place.span) ||
                   ((other.code == found.code || other.severity == Severity::Error) && other.cause &&
                    blamed(other) == blamed(found));
        };
        if (std::ranges::none_of(all, isSaid))
            all.push_back(std::move(found));
    }
}

} // namespace

std::vector<Diagnostic> diagnoseRecording(const Plan& plan, const Cancel& cancel) {
    const live::RecordedStages& stages = *plan.recorded();
    const live::Recording& recording = *stages.recording;
    std::vector<Diagnostic> all;
    Mishap own;
    if (std::optional<Diagnostic> hindrance = hindranceOf(recording)) {
        all.push_back(std::move(*hindrance));
    } else if (const std::optional<live::RecordedFailure>& failure = recording.failure) {
        own = {&*failure, recording.record(failure->record),
               recording.batch(failure->batch != 0        ? failure->batch
                               : failure->batches.empty() ? 0
                                                          : failure->batches.back())};
    }
    const RecordedFlow recorded(stages, own);
    const Facts facts(recorded.flow);
    const std::vector<Mishap> ahead = mishapsAhead(recording);
    std::vector<const live::RecordedError*> said;
    if (own.error) {
        addBadRecords(stages, ahead, *own.error, all.emplace_back(diagnosticOfMishap(recorded, facts, own)));
        said.push_back(own.error);
    }
    for (const Mishap& mishap : ahead) {
        if (said.size() == mostSortsOfFailure || std::ranges::any_of(said, [&](const live::RecordedError* other) {
                return failAlike(*other, *mishap.error);
            }))
            continue;
        cancel.check();
        said.push_back(mishap.error);
        const RecordedFlow other(stages, mishap);
        Diagnostic& found = all.emplace_back(diagnosticOfMishap(other, Facts(other.flow), mishap));
        addBadRecords(stages, ahead, *mishap.error, found);
        found.foreseen = recording.mode == live::Recording::Mode::Look;
        found.severity = isCertain(recording, mishap) ? Severity::Error : Severity::Warning;
    }
    addWarnings(recorded, facts, all, cancel);
    return all;
}

} // namespace shapescope::checks
