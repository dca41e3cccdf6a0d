#include "core/pipeline/live/settling.h"

#include "core/base/text.h"
#include "core/pipeline/live/answering.h"
#include "core/pipeline/live/real_calls.h"
#include "core/pipeline/probe.h"
#include "core/pipeline/scripts/trace_script.h"
#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/questions/questions.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Each round settles at least one more stage of every lane.
constexpr int mostSettlingRounds = 64;
/// A stage is tried on so many records, to see whether the engine can compute it.
constexpr Index settlingRecords = 16;

/// One trace of the script under the decisions so far, and what follows from it.
class SettlingRound {
public:
    SettlingRound(const RecordingPtr& recording, const Cancel& cancel)
        : m_run(*recording->tensorFlow), m_plan(m_run.script, {.cancel = cancel, .recording = recording}),
          m_answers(*answersOf(m_plan.interpreter())) {}

    /// False once nothing is left to change.
    bool improves() { return matchCalls() || handOverUnbuilt() || handOverUncomputable(); }

    /// The exception that ended the script is one that the plan or its first records show too.
    bool findsFailure(const live::RecordedError& failure) const {
        const int line = failure.place().line();
        const auto isIt = [&](const Finding& finding) {
            return finding.kind == Finding::Kind::Error &&
                   (finding.fault.stage != 0 || finding.statement.line() == line || finding.fault.span.line() == line);
        };
        return std::ranges::any_of(m_plan.trace().findings, isIt) ||
               (m_failsOnRecords && std::ranges::count(failure.bases, "OpError") > 0);
    }

private:
    using Way = live::Decision::Way;

    bool matchCalls() {
        bool changes = false;
        for (const auto& [number, call] : realCallsOf(m_plan, m_run)) {
            const live::AnsweredStage& stage = m_answers.stages.at(number);
            if (stage.decision && stage.decision->call == call)
                continue;
            live::Decision decision{call, m_run.calls[call].dataset};
            for (std::size_t i = 0; i < stage.arguments.size(); ++i)
                if (const std::string name = live::argumentName(stage.arguments, i);
                    differs(stage.arguments[i].value, call, name))
                    decision.arguments.insert(name);
            m_run.decisions[stage.key] = std::move(decision);
            changes = true;
        }
        return changes;
    }

    /// Also a known value may: unseeded draws do, and so does a default that the real caller overrides.
    bool differs(const Value& own, int call, const std::string& name) const {
        const std::optional<Value> real = own.isDataset() ? std::nullopt : m_answers.realArgument(call, name);
        return real && (m_plan.interpreter().questions().unknownIn(own) || !agreesWithReal(own, *real));
    }

    const DatasetType* realTypeOf(int dataset) const {
        const bool isKnown = dataset >= 0 && dataset < std::ssize(m_run.datasets) && m_run.datasets[dataset].type;
        return isKnown ? &*m_run.datasets[dataset].type : nullptr;
    }

    bool handOver(int number, Way way, bool dropsInputs = false) {
        const auto stage = m_answers.stages.find(number);
        if (stage == m_answers.stages.end() || !m_run.decisions.contains(stage->second.key))
            return false;
        live::Decision& decision = m_run.decisions.at(stage->second.key);
        if ((way <= decision.way && dropsInputs <= decision.dropsInputs) ||
            (way != Way::Refuted && !realTypeOf(decision.dataset)))
            return false;
        decision.way = std::max(way, decision.way);
        decision.dropsInputs |= dropsInputs;
        return true;
    }

    /// They can run, and are the datasets that the real call got.
    bool hasRealInputs(const TracedStage& stage, const live::RealCall& call) const {
        const auto isReal = [&](int input) {
            const auto answered = m_answers.stages.find(input);
            if (answered == m_answers.stages.end() || m_plan.stage(input).op->stage->op == "dataset" ||
                !answered->second.decision)
                return answered == m_answers.stages.end() || !answered->second.isCalledByUs ||
                       answered->second.decision;
            return std::ranges::any_of(call.inputs, [&](const auto& argument) {
                return std::ranges::count(argument.second, answered->second.decision->dataset) > 0;
            });
        };
        return std::ranges::all_of(stage.inputs, [&](int input) { return m_plan.canRun(input) && isReal(input); });
    }

    bool improve(const TracedStage& stage, const live::AnsweredStage& answered) {
        const int number = stage.number;
        if (stage.op->stage->op == "dataset" && !answered.decision) {
            const int dataset = stage.isBuilt ? -1 : realDatasetOf(m_plan, number, m_run);
            if (realTypeOf(dataset))
                m_run.decisions[answered.key] = {.dataset = dataset, .way = Way::Replaced};
            return realTypeOf(dataset) != nullptr;
        }
        if (!answered.decision || answered.decision->call < 0)
            return false;
        const live::RealCall& call = m_run.calls[answered.decision->call];
        if (call.endsScript) {
            const auto isError = [](const Finding& finding) {
                return finding.kind == Finding::Kind::Error && finding.fault.stage != 0;
            };
            return m_plan.options().recording->failure && std::ranges::none_of(m_plan.trace().findings, isError) &&
                   handOver(number, Way::Refuted);
        }
        const DatasetType *own = m_plan.typeOf(number), *real = realTypeOf(call.dataset);
        if (!hasRealInputs(stage, call))
            return handOver(number, Way::Replaced, true);
        if (!stage.isBuilt || !own || (real && !agreesWithReal(own->element, real->element)))
            return handOver(number, Way::Replaced);
        m_readsOwnFiles |= call.readsOwnFiles;
        const bool hasFunction = !stage.functions.empty();
        const bool readsFiles =
            hasFunction ? m_readsOwnFiles : call.readsOwnFiles && stage.op->stage->op != "from_tensor_slices";
        return (m_run.isSnapshot || stage.op->stage->op == "from_generator" || readsFiles ||
                (hasFunction && answered.isCalledByUs) || answered.lacksFunction ||
                answered.functions.size() != call.functions.size()) &&
               handOver(number, Way::Streamed);
    }

    bool handOverUnbuilt() {
        std::set<int> changed;
        for (const TracedStage& stage : m_plan.stages()) {
            const auto answered = m_answers.stages.find(stage.number);
            if (std::ranges::any_of(stage.inputs, [&](int input) { return changed.contains(input); }) ||
                (answered != m_answers.stages.end() && improve(stage, answered->second)))
                changed.insert(stage.number);
        }
        return !changed.empty();
    }

    /// A layer may have a shape rule and no values. If TensorFlow cannot give a stage's elements either, as those of
    /// `window`, it computes the next stage too.
    bool handOverUncomputable() {
        bool changes = false;
        for (const int end : m_plan.ends()) {
            for (const FaultPtr& fault :
                 probe(m_plan, end, settlingRecords, m_plan.options().cancel).evidence.failures) {
                const bool isOurs = fault->code == code::Unsupported || fault->code == code::NeedsInput;
                m_failsOnRecords |= !isOurs;
                const std::vector<int> lane = m_plan.ancestry(end);
                changes |= isOurs && std::ranges::any_of(lane, [&](int number) {
                               return number >= fault->stage && handOver(number, Way::Streamed);
                           });
            }
        }
        return changes;
    }

    live::TensorFlowRun& m_run;
    const Plan m_plan;
    const live::StageAnswers& m_answers;
    bool m_readsOwnFiles = false;
    bool m_failsOnRecords = false;
};

} // namespace

std::string liveHintsFor(const Script& script, bool trains, const Cancel& cancel) {
    const Plan plan(script, {.cancel = cancel});
    const auto isTensorFlow = [](const LibraryImport& import) {
        const std::string path = python::canonicalPath(import.path);
        return isAmong(path.substr(0, path.find('.')), "tf tfds tensorflow keras tf_keras");
    };
    if (plan.stages().empty() && (pyTorchImportOf(plan.interpreter()) ||
                                  std::ranges::none_of(plan.interpreter().libraryImports(), isTensorFlow)))
        return "{}";
    std::set<std::string> names;
    for (const Op& op : plan.interpreter().tracer().registry().ops())
        for (std::size_t i = 0; op.stage && i <= op.aliases.size(); ++i) {
            const std::string& name = i == 0 ? op.name : op.aliases[i - 1];
            names.insert(name.substr(name.rfind('.') + 1));
        }
    nlohmann::json stages = nlohmann::json::array();
    for (const TracedStage& stage : plan.stages()) {
        // No call makes a "dataset", so the probe would wait for it in vain.
        if (!stage.site.span || stage.op->semantics.is(OpKind::Feed) || stage.op->stage->op == "dataset")
            continue;
        std::vector<int> lines;
        for (const Span& caller : stage.callers)
            lines.push_back(caller.line());
        lines.push_back(get<1>(endOfCall(stage.site.span)));
        const bool isCalledByUs = !stage.callers.empty() && stage.callers[0].source->text().starts_with("_ = ");
        stages.push_back({{"end", endOfCall(stage.site.span)}, {"lines", isCalledByUs ? std::vector<int>() : lines}});
    }
    return nlohmann::json{{"stages", stages}, {"stage_names", names}, {"trains", trains}}.dump(
        -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void settleAnswers(const RecordingPtr& recording, const Cancel& cancel) {
    live::TensorFlowRun& run = *recording->tensorFlow;
    for (int count = 1; !run.isSettled; ++count) {
        SettlingRound round(recording, cancel);
        run.isSettled = count == mostSettlingRounds || !round.improves();
        run.isFailureFound = recording->failure && round.findsFailure(*recording->failure);
    }
}

} // namespace shapescope
