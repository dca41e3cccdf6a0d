#pragma once

#include "core/checks/checks.h"
#include "core/checks/codes.h"
#include "core/checks/fixes/rewrite.h"
#include "core/checks/steps.h"

#include <deque>

namespace shapescope::checks {

/// What TensorFlow lets through and is very likely wrong. Without observations in `evidence`, the plan alone is read.
std::vector<Diagnostic> warningsOf(const Plan& plan, const RunEvidence& evidence, const Cancel& cancel);

/// The numbers in a few tensors.
struct Spread {
    Index count = 0; ///< Of finite numbers.
    double least = 0;
    double most = 0;
    bool isWhole = true;
    bool isFinite = true;

    static Spread of(std::span<const Tensor> tensors);
    /// "0 to 255"
    std::string text() const;
};

/// A warning that is being put together.
class Warning {
public:
    Warning(const Plan& plan, Diagnostic& diagnostic) : m_plan(plan), m_diagnostic(diagnostic) {}

    Warning& helping(std::string text);
    Warning& causedBy(const StepPtr& step, std::string message, std::string brief);
    Warning& fixedBy(std::string title, std::function<void(Rewrite&)> edit, std::string cost = {});
    Diagnostic* operator->() { return &m_diagnostic; }

private:
    const Plan& m_plan;
    Diagnostic& m_diagnostic;
};

/// What the checks read, and where they report. A Proposal outlives it, and so captures nothing of it by reference.
class Survey {
public:
    Survey(const Plan& plan, const RunEvidence& evidence, const Cancel& cancel)
        : plan(plan), evidence(evidence), cancel(cancel) {}

    const Plan& plan;
    const RunEvidence& evidence;
    const Cancel& cancel;

    /// Those that were built, and that have one of these verbs.
    std::vector<const TracedStage*> stages(std::string_view verbs) const;
    /// The calls inside stages' functions that have one of these verbs, and a result.
    std::vector<const TracedCall*> calls(std::string_view verbs) const;
    /// Null if nothing was seen of it.
    const StageObservation* seen(int stage) const;
    /// How many elements a pass over the stage has, from the plan or from the run.
    std::optional<Index> lengthOf(int stage) const;
    /// The same, from a short run of its own. Empty for a long stage, and where only the plan may be read.
    std::optional<Index> countOf(int stage) const;
    /// What an operand of a call in a stage's function is for the first few elements. Empty if that cannot be told.
    /// With `records`, a short run of its own reads up to that many, and no more than the run under way has read.
    std::vector<Tensor> samplesOf(const Step& call, const Operand* operand, Index records = 0) const;
    std::vector<Tensor> samplesOf(const TracedCall& call, Index records = 0) const;
    /// What the whole run saw of a value that enters or leaves the stage as a component; null for any other.
    const ComponentObservation* observationOf(int stage, const TensorType& value) const;

    /// At a stage, or at a call inside one.
    Warning warn(Code code, const StepPtr& at, std::string message);
    std::deque<Diagnostic> found;

private:
    std::vector<Tensor> samplesOf(int stage, const Symbol& symbol, Index records) const;
};

using Stages = std::vector<const TracedStage*>;

bool anyIs(const Stages& stages, std::string_view verbs);
bool anyShuffles(const Stages& stages);
/// The nearest stage above that passes the test, unless one of `barriers` comes first.
const TracedStage* above(const Plan& plan, const TracedStage& stage,
                         const std::function<bool(const TracedStage&)>& test, std::string_view barriers);
/// The same for a stage with one of these verbs.
const TracedStage* above(const Plan& plan, const TracedStage& stage, std::string_view verbs, std::string_view barriers);
/// The other operand of a call on two, if it is a constant.
Spread constantOf(const Step& call);
/// It has the axes of one image or of a batch of them, with the channels last.
bool looksLikeImage(const TensorType& type);
/// The stage gives its elements in a random order.
bool shuffles(const TracedStage& stage);
/// That order is another one on each pass.
bool reshuffles(const TracedStage& stage);
/// Makes that order the same on each pass.
void fixOrder(Rewrite& rewrite, const TracedStage& stage);

// The families of checks, one to a file.
void checkOrder(Survey& survey);
void checkSplits(Survey& survey);
void checkMixing(Survey& survey);
void checkZips(Survey& survey);
void checkRandomness(Survey& survey);
void checkPairs(Survey& survey);
void checkAxes(Survey& survey);
void checkLayouts(Survey& survey);
void checkRanges(Survey& survey);
void checkCasts(Survey& survey);
void checkLabels(Survey& survey);
void checkLosses(Survey& survey);
void checkUnused(Survey& survey);
void checkRecords(Survey& survey);
void checkModels(Survey& survey);

} // namespace shapescope::checks
