#include "core/checks/warnings/survey.h"

#include "core/checks/blame.h"
#include "core/checks/faults.h"
#include "core/checks/probe.h"
#include "core/graph/function.h"
#include "core/tensor/composite.h"

#include <algorithm>
#include <cmath>

namespace shapescope::checks {
namespace {

/// Of a large tensor, about this many items are read.
constexpr Index mostItemsRead = 20'000;
constexpr Index mostCounted = 2'000;

} // namespace

Spread Spread::of(std::span<const Tensor> tensors) {
    Spread spread;
    for (const Tensor& tensor : tensors) {
        const Tensor& values = storedValues(tensor);
        if (!isReal(values.dtype()))
            return {};
        // The stride has no factor in common with a usual number of channels.
        for (Index i = 0; i < values.size(); i += values.size() / mostItemsRead * 6 + 1) {
            const double value = values.realAt(i);
            if (!std::isfinite(value)) {
                spread.isFinite = false;
                continue;
            }
            spread.least = spread.count == 0 ? value : std::min(spread.least, value);
            spread.most = spread.count++ == 0 ? value : std::max(spread.most, value);
            spread.isWhole = spread.isWhole && value == std::floor(value);
        }
    }
    return spread;
}

std::string Spread::text() const {
    return isWhole ? fmt::format("{:.0f} to {:.0f}", least, most) : fmt::format("{:.3g} to {:.3g}", least, most);
}

Warning& Warning::helping(std::string text) {
    m_diagnostic.help = std::move(text);
    return *this;
}

Warning& Warning::causedBy(const StepPtr& step, std::string message, std::string brief) {
    if (step)
        m_diagnostic.cause = causeAt(m_plan, step, std::move(message), std::move(brief));
    return *this;
}

Warning& Warning::fixedBy(std::string title, std::function<void(Rewrite&)> edit, std::string cost) {
    m_diagnostic.proposals.push_back({std::move(title), std::move(edit), std::move(cost)});
    return *this;
}

std::vector<const TracedStage*> Survey::stages(std::string_view verbs) const {
    std::vector<const TracedStage*> chosen;
    for (const TracedStage& stage : plan.stages())
        if (isStage(stage, verbs) && plan.canRun(stage.number))
            chosen.push_back(&stage);
    return chosen;
}

std::vector<const TracedCall*> Survey::calls(std::string_view verbs) const {
    std::vector<const TracedCall*> chosen;
    for (const TracedCall& call : plan.trace().calls)
        if (call.inFunction && call.step->stage != 0 && !call.results.empty() && checks::calls(call.step, verbs))
            chosen.push_back(&call);
    return chosen;
}

const StageObservation* Survey::seen(int stage) const {
    const auto entry = evidence.observations.find(stage);
    return entry == evidence.observations.end() ? nullptr : &entry->second;
}

std::optional<Index> Survey::lengthOf(int stage) const {
    if (const DatasetType* type = plan.typeOf(stage); type && type->cardinality.expected >= 0)
        return type->cardinality.expected;
    return seen(stage) && evidence.failures.empty() ? seen(stage)->passLength : std::nullopt;
}

std::optional<Index> Survey::countOf(int stage) const {
    // Only a run that has ended has read about as much as this does.
    if (!evidence.complete || !seen(stage) || seen(stage)->elements > mostCounted)
        return std::nullopt;
    const Probe counted = probe(plan, stage, 2 * mostCounted, cancel);
    return counted.evidence.complete ? std::optional(counted.elements) : std::nullopt;
}

std::vector<Tensor> Survey::samplesOf(int number, const Symbol& symbol, Index records) const {
    if (symbol.computed())
        return {*symbol.computed()};
    if (number == 0)
        return {};
    const TracedStage& stage = plan.stage(number);
    const StageObservation* input = stage.inputs.empty() ? nullptr : seen(stage.inputs[0]);
    if (!input || stage.functions.size() != 1 || stage.functions[0].graph != symbol.data().graph)
        return {};
    // The symbol has its slot in this graph already, so compiling changes nothing that other threads read.
    const TracedFunction compiled = symbol.data().graph->compile(std::span(&symbol, 1));
    std::vector<Tensor> captures;
    for (const Symbol& capture : compiled.captures) {
        if (!capture.computed())
            return {};
        captures.push_back(*capture.computed());
    }
    Runner runner(compiled.function, captures);
    std::vector<Tensor> samples;
    bool hasFailed = false;
    const auto add = [&](std::vector<Tensor> values) {
        cancel.check();
        hasFailed = hasFailed || values.size() != compiled.function->parameters.size();
        if (hasFailed)
            return;
        try {
            runner.run(values, {&plan.environment(), samples.size()});
            samples.push_back(values[0]);
        } catch (const Fault&) {
            hasFailed = true;
        }
    };
    if (records > 0)
        probe(plan, stage.inputs[0], std::min(records, input->elements), cancel,
              [&](const Element& element) { add(element.components); });
    else
        for (const Witness& element : input->first)
            add(element.components);
    return samples;
}

std::vector<Tensor> Survey::samplesOf(const TracedCall& call, Index records) const {
    return samplesOf(call.step->stage, call.results.at(0), records);
}

std::vector<Tensor> Survey::samplesOf(const Step& call, const Operand* operand, Index records) const {
    if (operand && operand->constant)
        return {*operand->constant};
    if (!operand || !operand->type || evidence.observations.empty())
        return {};
    std::vector<Symbol> candidates;
    const auto consider = [&](const std::vector<Symbol>& symbols) {
        for (const Symbol& symbol : symbols)
            if (isSameValue(symbol.type(), *operand->type) && std::ranges::count(candidates, symbol) == 0)
                candidates.push_back(symbol);
    };
    for (const StageFunction& function : plan.stage(call.stage).functions)
        consider(function.parameters);
    for (const TracedCall& maker : plan.trace().calls)
        if (maker.step == operand->type->maker && maker.step->stage == call.stage)
            consider(maker.results);
    return candidates.size() == 1 ? samplesOf(call.stage, candidates[0], records) : std::vector<Tensor>();
}

const ComponentObservation* Survey::observationOf(int stage, const TensorType& value) const {
    const std::vector<int>& inputs = plan.stage(stage).inputs;
    for (const int number : {inputs.empty() ? stage : inputs[0], stage}) {
        const StageObservation* observation = seen(number);
        if (!observation || observation->components.empty())
            continue;
        const std::vector<TensorType>& components = plan.typeOf(number)->element.components;
        const auto isIt = [&](const TensorType& component) { return isSameValue(component, value); };
        if (std::ranges::count_if(components, isIt) == 1)
            return &observation->components.at(std::ranges::find_if(components, isIt) - components.begin());
    }
    return nullptr;
}

Warning Survey::warn(Code code, const StepPtr& at, std::string message) {
    const Place place = surfacePlace(plan, at->stage, stageAt(plan, at) ? at->name : at->span);
    return {plan,
            found.emplace_back(Diagnostic{
                .severity = Severity::Warning, .code = code, .message = message, .brief = message, .place = place})};
}

bool anyIs(const Stages& stages, std::string_view verbs) {
    return std::ranges::any_of(stages, [&](const TracedStage* stage) { return isStage(*stage, verbs); });
}

bool anyShuffles(const Stages& stages) {
    return std::ranges::any_of(stages, [](const TracedStage* stage) { return shuffles(*stage); });
}

const TracedStage* above(const Plan& plan, const TracedStage& stage,
                         const std::function<bool(const TracedStage&)>& test, std::string_view barriers) {
    for (const TracedStage* next = inputOf(plan, stage); next; next = inputOf(plan, *next)) {
        if (test(*next))
            return next;
        if (isStage(*next, barriers))
            break;
    }
    return nullptr;
}

const TracedStage* above(const Plan& plan, const TracedStage& stage, std::string_view verbs,
                         std::string_view barriers) {
    return above(
        plan, stage, [&](const TracedStage& other) { return isStage(other, verbs); }, barriers);
}

Spread constantOf(const Step& call) {
    const Operand* second = call.operand(1);
    return second && second->constant ? Spread::of(std::span(&*second->constant, 1)) : Spread();
}

bool looksLikeImage(const TensorType& type) {
    const int rank = type.rank() - isBatched(type);
    if (!type.isDense() || !isReal(type.dtype))
        return false;
    if ((type.meaning && type.meaning->role == Meaning::Role::Image) || findInHistory(type, decodingVerbs))
        return rank >= 2 || !type.shape.hasRank();
    const auto isSide = [](const Dim& dim) { return !dim.known() || dim.size >= 8; };
    return rank == 3 && isSide(type.shape[-3]) && isSide(type.shape[-2]) &&
           (type.shape[-1].is(1) || type.shape[-1].is(3) || type.shape[-1].is(4));
}

bool shuffles(const TracedStage& stage) {
    if (isStage(stage, "shuffle shuffle_and_repeat"))
        return numberOf(stage.step->operand("buffer_size")) != 1.0;
    const Operand* option = stage.step && stage.inputs.empty() ? stage.step->operand("shuffle") : nullptr;
    return option && (numberOf(option) == 1.0 || (isStage(stage, "list_files") && option->text == "None"));
}

bool reshuffles(const TracedStage& stage) {
    return shuffles(stage) && numberOf(stage.step->operand("reshuffle_each_iteration")) != 0.0;
}

void fixOrder(Rewrite& rewrite, const TracedStage& stage) {
    if (!isStage(stage, "shuffle")) {
        rewrite.setArgument(*stage.step, "shuffle", "False");
        return;
    }
    if (!numberOf(stage.step->operand("seed")))
        rewrite.setArgument(*stage.step, "seed", "1");
    rewrite.setArgument(*stage.step, "reshuffle_each_iteration", "False");
}

std::vector<Diagnostic> warningsOf(const Plan& plan, const RunEvidence& evidence, const Cancel& cancel) {
    Survey survey(plan, evidence, cancel);
    for (const auto check :
         {checkModels, checkOrder, checkSplits, checkMixing, checkZips, checkRandomness, checkPairs, checkAxes,
          checkLayouts, checkRanges, checkCasts, checkLabels, checkLosses, checkUnused, checkRecords}) {
        cancel.check();
        check(survey);
    }
    return {std::make_move_iterator(survey.found.begin()), std::make_move_iterator(survey.found.end())};
}

} // namespace shapescope::checks
