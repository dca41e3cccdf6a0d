#pragma once

#include "core/checks/codes.h"
#include "core/checks/diagnostic.h"
#include "core/checks/fixes/rewrite.h"
#include "core/checks/steps.h"
#include "core/facts/facts.h"

#include <algorithm>

namespace shapescope::checks {

/// What a framework lets through and is very likely wrong. A check that needs samples is quiet without them.
std::vector<Diagnostic> warningsOf(const Dataflow& flow, const Cancel& cancel = {});

/// A warning that is being put together. A fix outlives the dataflow, and so holds only steps, numbers and text.
class Warning {
public:
    Warning(const Dataflow& flow, Diagnostic& diagnostic) : m_flow(flow), m_diagnostic(diagnostic) {}

    Warning& helping(std::string text);
    Warning& causedBy(const StepPtr& step, std::string message, std::string brief);
    /// "stage 3, Batch, {deed}"
    Warning& blaming(const StepPtr& step, std::string deed);
    Diagnostic* operator->() { return &m_diagnostic; }

    // Fixes. One that needs the text of something that is written nowhere is left out.

    Warning& fixedBy(std::string title, std::function<void(Rewrite&)> edit, std::string cost = {});
    /// `pattern` has `$` for the argument.
    Warning& wrapping(std::string title, const FlowOp& op, const Operand* argument, std::string pattern);
    /// The same for the op's data.
    Warning& wrapping(std::string title, const FlowValue& op, std::string pattern);
    /// Puts `pattern`, with `$` for the op's data, in place of its whole call.
    Warning& replacing(std::string title, const FlowValue& op, std::string pattern = "$");
    /// Empty code removes the argument.
    Warning& setting(std::string title, const FlowOp& op, std::string parameter, std::string code);
    Warning& movingBefore(const FlowStage& stage, const FlowStage& other);
    Warning& movingAfter(const FlowStage& stage, const FlowStage& other);
    /// Makes the order that these stages give the same on each pass.
    Warning& fixingOrder(std::string title, const FlowStages& shuffles);

private:
    const Dataflow& m_flow;
    Diagnostic& m_diagnostic;
};

/// Where the checks report.
class Warnings {
public:
    explicit Warnings(const Dataflow& flow) : m_flow(flow) {}

    /// At a stage, or at a call.
    Warning add(Code code, const FlowOp& at, std::string message);

    std::deque<Diagnostic> found;
    /// The op that each is at.
    std::vector<const FlowOp*> places;

private:
    const Dataflow& m_flow;
};

/// Asks the facts every question that has a meaning in their framework.
void checkAll(const Facts& facts, Warnings& warnings, const Cancel& cancel);

/// For messages: the user's text for an operand of the op, by default for its data.
std::string labelOf(const FlowValue& op, const FlowValue* operand = nullptr);
/// The name of the parameter that sets an attribute in the user's call; empty if it has none.
std::string parameterOf(const FlowOp& op, Attr attribute);

/// How many classes there are, if each comes in one long run; else 0.
Index sortedClasses(const std::vector<std::string>& classes);

// The families of checks, one to a file.
void checkModels(const Facts& facts, Warnings& warnings);
void checkEmbeddings(const Facts& facts, Warnings& warnings);
void checkLosses(const Facts& facts, Warnings& warnings);
void checkOrder(const Facts& facts, Warnings& warnings);
void checkStepCounts(const Facts& facts, Warnings& warnings);
void checkSplits(const Facts& facts, Warnings& warnings);
void checkSubsets(const Facts& facts, Warnings& warnings);
void checkSeries(const Facts& facts, Warnings& warnings);
void checkBackbones(const Facts& facts, Warnings& warnings);
void checkPreparations(const Facts& facts, Warnings& warnings);
void checkPredictions(const Facts& facts, Warnings& warnings);
void checkSortedClasses(const Facts& facts, Warnings& warnings);
void checkLoaders(const Facts& facts, Warnings& warnings);
void checkZips(const Facts& facts, Warnings& warnings);
void checkRandomness(const Facts& facts, Warnings& warnings);
void checkPairs(const Facts& facts, Warnings& warnings);
void checkBoxes(const Facts& facts, Warnings& warnings);
void checkAxes(const Facts& facts, Warnings& warnings);
void checkLayouts(const Facts& facts, Warnings& warnings);
void checkRanges(const Facts& facts, Warnings& warnings);
void checkCasts(const Facts& facts, Warnings& warnings);
void checkLabels(const Facts& facts, Warnings& warnings);
void checkDroppedElements(const Facts& facts, Warnings& warnings);
void checkUnused(const Facts& facts, Warnings& warnings);
void checkRecords(const Facts& facts, Warnings& warnings);

} // namespace shapescope::checks
