#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/probe.h"
#include "core/checks/warnings/survey.h"
#include "core/tensor/composite.h"

#include <algorithm>
#include <set>

// Labels that are lost on their way from the data to a class number.

namespace shapescope::checks {
namespace {

/// In data that is sorted by class, the first few labels say little.
constexpr Index labelsRead = 128;

/// Every pixel is 0 or 255.
bool isBlackAndWhite(const std::vector<Tensor>& masks) {
    return !masks.empty() && std::ranges::all_of(masks, [](const Tensor& mask) {
        return std::ranges::all_of(storedValues(mask).integers(),
                                   [](Index value) { return value == 0 || value == 255; });
    });
}

void beyondDepth(Survey& survey) {
    for (const TracedCall* call : survey.calls("one_hot")) {
        const StepPtr& step = call->step;
        const Operand* indices = dataOperand(*step);
        const std::optional<double> depth = numberOf(step->operand(1));
        if (!indices || !depth)
            continue;
        const bool isLone = indices->type->rank() <= isBatched(*indices->type);
        Spread spread;
        if (const ComponentObservation* seen = survey.observationOf(step->stage, *uncast(*indices).type);
            seen && seen->valuesSeen > 0)
            spread = {seen->valuesSeen, seen->least, seen->most};
        else
            spread = Spread::of(survey.samplesOf(*step, indices, isLone ? labelsRead : 0));
        if (spread.count >= 5 * *depth && *depth >= 10 && spread.most * 4 < *depth && spread.most > spread.least &&
            isLone && survey.evidence.complete &&
            !anyIs(laneOf(survey.plan, survey.plan.stage(step->stage)), "filter take skip"))
            survey.warn(code::ClassesUnused, step,
                        fmt::format("{} spans only {}, but one_hot has places for {} classes", labelOf(*indices),
                                    spread.text(), *depth));
        // -1 in a sequence is padding, and 255 in a mask marks pixels to ignore.
        const bool isIgnored = !isLone && spread.most == 255 && !isBlackAndWhite(survey.samplesOf(*step, indices));
        const bool isOutside =
            spread.count > 0 && ((spread.most >= *depth && !isIgnored) || (spread.least < 0 && isLone));
        const ComponentObservation* rows = isLone && !passed(*step, "on_value") && !passed(*step, "off_value")
                                               ? survey.observationOf(step->stage, call->results[0].type())
                                               : nullptr;
        if (!isOutside && (!rows || rows->sum * *depth >= static_cast<double>(rows->valuesSeen) - 0.5))
            continue;
        Warning warning = survey.warn(
            code::LabelOutOfRange, step,
            fmt::format("{} {} 0 to {}, so some rows are all zero and their class is lost", labelOf(*indices),
                        isOutside ? fmt::format("spans {}, but one_hot has places for", spread.text())
                                  : "goes beyond one_hot's places,",
                        *depth - 1));
        if (isOutside && spread.least == 1 && spread.most == *depth)
            warning.fixedBy("Count classes from 0", [=](Rewrite& edit) { edit.wrap(*step, *indices, "$ - 1"); });
        if (!isLone && spread.most == 255)
            warning.fixedBy("Turn 255 into class 1", [=](Rewrite& edit) { edit.wrap(*step, *indices, "$ // 255"); });
        // Numbers far beyond the depth are no labels at all.
        if (const auto needed = static_cast<Index>(spread.most) + 1;
            isOutside && spread.least >= 0 && spread.most < *depth * 20)
            warning.fixedBy(fmt::format("Set the depth to {}", needed), [=](Rewrite& edit) {
                edit.setArgument(*step, step->operand(1)->name, std::to_string(needed));
            });
    }
}

bool isConstant(const std::vector<Tensor>& samples) {
    const Spread spread = Spread::of(samples);
    return spread.count > 0 && spread.least == spread.most;
}

/// The one value that a component had in a whole run.
std::optional<double> onlyValue(const Survey& survey, const TracedCall& call) {
    const StageObservation* stage = survey.seen(call.step->stage);
    const ComponentObservation* seen = survey.observationOf(call.step->stage, call.results[0].type());
    if (seen && seen->valuesSeen >= 4)
        return seen->least == seen->most && (stage->passLength || seen->valuesSeen >= 32) ? std::optional(seen->least)
                                                                                          : std::nullopt;
    const std::vector<Tensor> samples = survey.samplesOf(call);
    return samples.size() >= 4 && isConstant(samples) ? std::optional(Spread::of(samples).least) : std::nullopt;
}

void missedKeys(Survey& survey) {
    for (const TracedCall* call : survey.calls("lookup StringLookup IntegerLookup")) {
        const std::optional<double> value = onlyValue(survey, *call);
        const Operand* keys = dataOperand(*call->step);
        const std::vector<Tensor> given = survey.samplesOf(*call->step, keys);
        // Tables give -1 for an unknown key, by custom. Keras keeps 0 for them, unless it is told not to.
        const bool isLayer = !calls(call->step, "lookup");
        const ComponentObservation* seen = survey.observationOf(call->step->stage, call->results[0].type());
        const auto differs = [&](const Tensor& other) {
            return valuesText(storedValues(other)) != valuesText(storedValues(given[0]));
        };
        const bool missesAll =
            value && (*value == -1 || (*value == 0 && isLayer && seen && survey.seen(call->step->stage)->passLength) ||
                      (seen && std::ranges::any_of(given, differs)));
        const bool missesMany = !missesAll && seen && call->results[0].rank() == 0 && seen->valueCounts.contains(-1) &&
                                seen->valueCounts.at(-1) * 4 >= seen->valuesSeen;
        if (missesAll || missesMany)
            survey
                .warn(code::LookupMisses, call->step,
                      missesAll
                          ? fmt::format("No key is found{}, so every result is {}",
                                        given.empty() ? "" : ", not even " + valuesText(storedValues(given[0]), 3),
                                        *value)
                          : fmt::format("{} of {} keys are not found, and become -1", grouped(seen->valueCounts.at(-1)),
                                        grouped(seen->valuesSeen)))
                .helping("Compare the table's keys with the data: letter case, spaces, and which names it holds");
    }
}

/// `argmax(name == NAMES)` is 0 for a name that is not among them.
void unmatchedNames(Survey& survey) {
    for (const TracedCall* call : survey.calls("__eq__ equal")) {
        const auto isNames = [](const Operand& operand) {
            return operand.constant && operand.constant->dtype() == DType::String && operand.constant->size() > 1;
        };
        const Operand* name = dataOperand(*call->step);
        if (!name || name->type->rank() != 0 || std::ranges::none_of(call->step->operands, isNames) ||
            !isStage(survey.plan.stage(call->step->stage), "map"))
            continue;
        const auto asksAny = [&](const TracedCall* other) {
            return dataOperand(*other->step) && dataOperand(*other->step)->type->maker == call->step;
        };
        const std::vector<Tensor> matches = survey.samplesOf(*call, labelsRead);
        const auto missed = std::ranges::find_if(
            matches, [](const Tensor& match) { return Spread::of(std::array{castTo(match, DType::UInt8)}).most == 0; });
        if (missed == matches.end() || std::ranges::any_of(survey.calls("reduce_any"), asksAny))
            continue;
        // A shuffle above gives each short run the same order.
        const std::vector<Tensor> names = survey.samplesOf(*call->step, name, labelsRead);
        if (names.size() == matches.size())
            survey.warn(code::LookupMisses, call->step,
                        fmt::format("{} matches none of the names, so it gets no class, or class 0 from argmax",
                                    valuesText(names[missed - matches.begin()])));
    }
}

/// A label that is computed from the data, and comes out the same for all of it.
void constantLabels(Survey& survey) {
    for (const TracedStage* map : survey.stages("map")) {
        const ElementType& element = survey.plan.typeOf(map->number)->element;
        const StageObservation* seen = survey.seen(map->number);
        const auto selects = [](const TracedStage* stage) {
            return isStage(*stage, "filter take skip take_while shard from_tensors");
        };
        if (!seen || !seen->passLength || seen->elements < 12 || element.structure.items.size() != 2 ||
            element.structure.kind != Structure::Kind::Tuple || element.structure.items[1].leafCount() != 1 ||
            std::ranges::any_of(laneOf(survey.plan, *map), selects))
            continue;
        const TensorType& label = element.components.back();
        const ComponentObservation& values = seen->components.back();
        if (values.valuesSeen == 0 || values.least != values.most || label.rank() != 0 || !label.maker ||
            label.maker->stage != map->number)
            continue;
        const StepPtr decider = findInHistory(label, "argmax __eq__ equal __floordiv__ __gt__ __ge__ regex_full_match");
        const auto isSaid = [&](const Diagnostic& other) { return other.place.stage == map->number; };
        if (!decider || decider->stage != map->number || std::ranges::any_of(survey.found, isSaid))
            continue;
        // The files of one folder have one class.
        const std::vector<Tensor> given = survey.samplesOf(*decider, dataOperand(*decider));
        if (const StepPtr split = findInHistory(label, "split");
            split && calls(decider, "argmax") && !given.empty() &&
            Spread::of(std::array{castTo(given[0], DType::Float32)}).most > 0)
            continue;
        survey.warn(code::LabelConstant, decider,
                    fmt::format("The label is {} for all {} elements", values.least, grouped(seen->elements)));
    }
}

/// The numbers among the features that have been equal to the label in every example so far.
class Copies {
public:
    void see(const std::vector<Tensor>& components) {
        const Tensor& labels = components.back();
        for (Index row = 0; row < labels.size(); ++row, ++m_examples) {
            m_labels.insert(labels.realAt(row));
            std::size_t position = 0;
            for (const Tensor& feature : std::span(components).first(components.size() - 1)) {
                const Index width = isReal(feature.dtype()) && feature.size() <= 256 * labels.size()
                                        ? feature.size() / labels.size()
                                        : 0;
                for (Index i = 0; i < width; ++i, ++position) {
                    m_isCopy.resize(std::max(m_isCopy.size(), position + 1), m_examples == 0);
                    m_isCopy[position] = m_isCopy[position] && feature.realAt(row * width + i) == labels.realAt(row);
                }
            }
        }
    }

    bool arePossible() const { return std::ranges::count(m_isCopy, true) > 0; }
    bool areCertain() const { return arePossible() && m_examples >= 20 && m_labels.size() > 1; }

private:
    std::vector<bool> m_isCopy;
    std::set<double> m_labels;
    Index m_examples = 0;
};

void leakedLabels(Survey& survey) {
    for (const TracedStage* stage : survey.stages("map from_tensor_slices")) {
        const DatasetType& type = *survey.plan.typeOf(stage->number);
        const std::vector<TensorType>& components = type.element.components;
        const Structure& structure = type.element.structure;
        const StageObservation* seen = survey.seen(stage->number);
        const bool isNew =
            stage->inputs.empty() || survey.plan.typeOf(stage->inputs[0])->element.structure != structure;
        const bool isOneOfSeveral = components.size() > 2 || components[0].rank() > type.batchAxes;
        if (!seen || !isNew || structure.kind != Structure::Kind::Tuple || structure.items.size() != 2 ||
            structure.items[1].kind != Structure::Kind::Leaf || !isOneOfSeveral || !isReal(components.back().dtype) ||
            components.back().rank() != type.batchAxes || !std::ranges::all_of(components, &TensorType::isDense) ||
            (structure.items[0].kind == Structure::Kind::Tuple) ||
            (stage->number != survey.evidence.stage && anyIs(stagesAfter(survey.plan, *stage), "map")))
            continue;
        Copies first;
        for (const Witness& element : seen->first)
            first.see(element.components);
        // Made-up numbers are often made from one another.
        if (!first.arePossible() ||
            (isStage(*laneOf(survey.plan, *stage).back(), "range") && !above(survey.plan, *stage, "window", "")))
            continue;
        Copies all;
        probe(survey.plan, stage->number, 64, survey.cancel,
              [&](const Element& element) { all.see(element.components); });
        if (all.areCertain())
            survey
                .warn(code::LabelLeaks, stage->step,
                      "One of the features equals the label in every example, so a model can read the answer off")
                .helping("Take the label out of the features, with pop or a shorter slice");
    }
}

} // namespace

void checkLabels(Survey& survey) {
    missedKeys(survey);
    unmatchedNames(survey);
    beyondDepth(survey);
    constantLabels(survey);
    leakedLabels(survey);
}

} // namespace shapescope::checks
