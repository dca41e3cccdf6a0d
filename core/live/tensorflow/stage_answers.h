#pragma once

#include "core/live/recording.h"
#include "core/live/tensorflow/run.h"
#include "core/trace/plugins/questions/live_answers.h"

#include <deque>

namespace shapescope::live {

/// How one stage of a trace was written, and what it has taken from the live run.
struct AnsweredStage {
    /// Its op, the text of its arguments, and how many such stages came before it.
    std::string key;
    /// As they were before any answer.
    Arguments arguments;
    Span statement;
    /// It lies in a function that Shapescope has called itself, not knowing the real caller's arguments.
    bool isCalledByUs = false;
    /// Null if the live run does not know the stage.
    const Decision* decision = nullptr;
    bool usesAnswer = false;
    /// Its py_functions that the live run computes, in order.
    std::vector<Span> functions;
    /// It has others too.
    bool lacksFunction = false;
};

/// A condition that the live run has decided.
struct DecidedCondition {
    Span span;
    std::vector<Span> callers;
    int nextStage = 0;
};

/// Carries out the decisions of a TensorFlowRun while a script is traced, be that the one which was run or a later one.
class StageAnswers : public python::LiveAnswers {
public:
    StageAnswers(RecordingPtr recording, Tracer& tracer) : m_recording(std::move(recording)), m_tracer(tracer) {}

    /// By number. A stage that `apply` or `fit` makes is not among them.
    std::map<int, AnsweredStage> stages;
    std::vector<DecidedCondition> conditions;
    /// Some answer is for code that has changed since.
    bool isStale = false;

    /// Nothing if it is no data.
    std::optional<Value> realArgument(int call, const std::string& name) const;

    const Op& open(const Op& op, Arguments& arguments, const CallSite& site) override;
    void close(TracedStage& stage) override;
    bool streams() const override;
    std::optional<Value> variable(const std::string& name) override;
    MultiKernel pythonKernel(Call& call, const std::vector<TensorType>& results) override;
    bool runsPython(const Span& call) const override;
    std::optional<bool> outcome(const Span& condition) override;
    std::optional<Value> flag(const std::string& name) const override;

private:
    TensorFlowRun& run() const { return *m_recording->tensorFlow; }
    std::optional<Value> asked(const char* kind, int call, const std::string& name) const;
    [[noreturn]] void refute(Call& call, const AnsweredStage& stage) const;

    RecordingPtr m_recording;
    Tracer& m_tracer;
    /// A stage's unknown input becomes a stage while it is open.
    std::deque<AnsweredStage> m_open;
    std::map<std::string, int> m_counts;
    std::deque<Op> m_ops;
    std::map<int, StepPtr> m_streams;
};

/// As the probe names it: its keyword, or else its position.
std::string argumentName(const Arguments& arguments, std::size_t position);

} // namespace shapescope::live
