#include "core/pipeline/live/answering.h"

#include "core/base/files.h"
#include "core/live/tensorflow/code_behind.h"
#include "core/live/tensorflow/failures.h"
#include "core/live/tensorflow/stage_answers.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/plugins/questions/stages.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Finds the code behind the answers of one trace.
class AnswerReview {
public:
    AnswerReview(const live::Recording& recording, const Script& script, Interpreter& interpreter)
        : m_run(*recording.tensorFlow), m_interpreter(interpreter), m_trace(interpreter.tracer().trace()),
          m_answers(static_cast<live::StageAnswers&>(*interpreter.questions().live)),
          m_script(std::make_shared<Source>(script.text)) {
        for (const auto& [id, file] : recording.files)
            if (id != 1)
                m_modules += textOfModule(script, file->place().file);
    }

    void review() {
        for (const auto& [number, stage] : m_answers.stages) {
            if (!stage.usesAnswer)
                continue;
            const TracedStage& traced = m_trace.stages[number - 1];
            const bool isStreamed = stage.decision->way != live::Decision::Way::Traced;
            const bool keepsEarlier = stage.decision->call < 0 || m_run.calls[stage.decision->call].followsIteration;
            const std::string code =
                behind(traced.site.span, traced.callers, relatedTo(number, isStreamed, keepsEarlier),
                       isStreamed || !stage.functions.empty());
            compare(m_run.decisions.at(stage.key).code, code, number, traced.site.name);
        }
        for (const live::DecidedCondition& condition : m_answers.conditions) {
            const std::string code = behind(condition.span, condition.callers, {}, false);
            const std::string key = python::questionName(condition.span.text());
            if (!m_run.isSettled)
                m_run.outcomeCode.insert(key + code);
            else if (!m_run.outcomeCode.contains(key + code))
                withdraw(condition.nextStage, condition.span);
        }
    }

private:
    static std::string textOfModule(const Script& script, const std::string& file) {
        try {
            const EditedModule* edited = script.module(file);
            return edited ? edited->text : readFile(file);
        } catch (const Error&) {
            return {};
        }
    }

    static bool isInScript(const Span& span) { return span && span.source->place().kind == SourcePlace::Kind::Script; }

    std::set<int> relatedTo(int number, bool withInputs, bool withEarlier) const {
        std::set<int> related{number};
        for (int stage = number; stage > 0; --stage) {
            if (withEarlier)
                related.insert(stage);
            if (withInputs && related.contains(stage))
                related.insert(m_trace.stages[stage - 1].inputs.begin(), m_trace.stages[stage - 1].inputs.end());
        }
        return related;
    }

    /// The other stages that are written as methods play no part.
    std::string behind(const Span& place, const std::vector<Span>& callers, const std::set<int>& related,
                       bool runsLater) const {
        std::vector<Span> unrelated;
        for (const TracedStage& stage : m_trace.stages) {
            const auto isThere = [&](int number) { return m_trace.stages[number - 1].site.span == stage.site.span; };
            const Span& call = stage.site.span;
            if (!isInScript(call) || !stage.op->name.starts_with("Dataset.") || std::ranges::any_of(related, isThere))
                continue;
            if (const std::size_t dot = m_script->text().rfind('.', stage.site.name.begin);
                dot > call.begin && dot < call.end)
                unrelated.push_back({m_script, static_cast<std::uint32_t>(dot), call.end});
        }
        const Span& anchor = callers.empty() ? place : callers.front();
        return live::codeBehind(m_script, isInScript(anchor) ? anchor : Span(), unrelated, runsLater) + m_modules +
               (isInScript(anchor) || !isInScript(place) ? "" : m_script->text());
    }

    void compare(std::string& known, const std::string& code, int number, const Span& place) {
        if (!m_run.isSettled)
            known = code;
        else if (known != code)
            withdraw(number, place);
    }

    void withdraw(int number, const Span& place) {
        if (number < 1 || number > std::ssize(m_trace.stages))
            return;
        m_answers.isStale = true;
        std::erase_if(m_trace.findings, [&](const Finding& finding) { return finding.fault.stage == number; });
        const Opaque why{place,
                         "The live run's answer is stale, for the code behind it has changed: run it live again"};
        m_interpreter.tracer().statement = place;
        m_interpreter.stages().doubt(number, why);
    }

    live::TensorFlowRun& m_run;
    Interpreter& m_interpreter;
    Trace& m_trace;
    live::StageAnswers& m_answers;
    SourcePtr m_script;
    std::string m_modules;
};

void reportEnding(const live::Recording& recording, const Script& script, Tracer& tracer) {
    const live::TensorFlowRun* run = recording.tensorFlow.get();
    const Span place = recording.failure ? recording.failure->place() : Span();
    const LiveEnding& ending = recording.ending;
    tracer.statement = place;
    // What the script never came to is not for want of a live run.
    const bool isAsRun = !run || (run->isSettled && run->script == script);
    if (isAsRun && (recording.failure || ending.reason != LiveEnding::Reason::Finished)) {
        std::erase_if(tracer.trace().findings,
                      [](const Finding& one) { return one.kind == Finding::Kind::Unsupported; });
        tracer.interpreter().questions().asked.clear();
    }
    if (!ending.refusal.empty()) {
        std::erase_if(tracer.trace().findings, [](const Finding& one) { return one.fault.code == code::PythonError; });
        tracer.report(Finding::Kind::Unsupported, {{code::Unsupported, ending.refusal}, place, 0});
    } else if (ending.reason != LiveEnding::Reason::Finished) {
        tracer.report(Finding::Kind::Unsupported,
                      {Error(code::Unsupported, ending.message).helping(ending.help), Span(), 0});
    } else if (recording.failure && isAsRun && (!run || !run->isFailureFound)) {
        tracer.report(Finding::Kind::Error, {live::errorFrom(*recording.failure), place, 0});
    }
}

} // namespace

void attachAnswers(const RecordingPtr& recording, Interpreter& interpreter) {
    if (recording && recording->tensorFlow)
        interpreter.questions().live = std::make_shared<live::StageAnswers>(recording, interpreter.tracer());
}

void reviewAnswers(const RecordingPtr& recording, const Script& script, Interpreter& interpreter) {
    if (recording && recording->tensorFlow) {
        AnswerReview(*recording, script, interpreter).review();
        for (const std::string& path : recording->tensorFlow->pathsRead)
            interpreter.tracer().environment().noteReading(path);
    }
    if (recording)
        reportEnding(*recording, script, interpreter.tracer());
}

const live::StageAnswers* answersOf(const Interpreter& interpreter) {
    return static_cast<const live::StageAnswers*>(interpreter.questions().live.get());
}

bool needsAnotherRun(const Plan& plan) {
    const live::StageAnswers* answers = answersOf(plan.interpreter());
    if (!answers || plan.options().recording->tensorFlow->script == std::get<Script>(plan.subject()))
        return false;
    const auto isOpen = [](const Finding& finding) { return finding.kind == Finding::Kind::Unsupported; };
    const auto isUnknown = [](const auto& stage) { return stage.second.lacksFunction; };
    return answers->isStale || plan.options().recording->failure || std::ranges::any_of(answers->stages, isUnknown) ||
           std::ranges::any_of(plan.trace().findings, isOpen);
}

bool callsLivePython(const Plan& plan) {
    const live::StageAnswers* answers = answersOf(plan.interpreter());
    return answers &&
           std::ranges::any_of(answers->stages, [](const auto& one) { return !one.second.functions.empty(); });
}

bool wasRunLive(const Plan& plan) {
    return answersOf(plan.interpreter()) && plan.options().recording->ending.reason == LiveEnding::Reason::Finished &&
           std::ranges::all_of(plan.stages(), &TracedStage::isBuilt);
}

std::pair<Span, std::string> shapeOriginIn(const Plan& plan, const Step& call, const Cancel& cancel) try {
    const live::StageAnswers* answers = answersOf(plan.interpreter());
    if (!answers || !answers->stages.contains(call.stage))
        return {};
    const live::AnsweredStage& stage = answers->stages.at(call.stage);
    const auto function = std::ranges::find(stage.functions, call.span);
    if (function == stage.functions.end())
        return {};
    const live::Recording& recording = *plan.options().recording;
    const nlohmann::json origin =
        recording.tensorFlow
            ->ask({{"ask", "origin"}, {"call", stage.decision->call}, {"function", function - stage.functions.begin()}},
                  cancel)
            .fields;
    return live::readingAnswer([&] {
        return std::pair(live::spanAt(origin.at("at"), call.span, recording),
                         fmt::format("[{}]", fmt::join(origin.at("shape").get<std::vector<Index>>(), ", ")));
    });
} catch (const Error&) {
    return {};
}

} // namespace shapescope
