#include "core/base/text.h"
#include "core/checks/warnings/warnings.h"
#include "core/tensor/composite.h"

#include <set>

// Labels that are lost on their way from the data to a class number.

namespace shapescope::checks {
namespace {

/// In data that is sorted by class, the first few labels say little.
constexpr Index labelsRead = 128;

/// It gives only some of its source's records, which may well be of few classes.
bool isSelection(const Facts& facts, const FlowStage& stage) {
    const FlowStages selecting =
        matching(stage.lane(), {Trait::Drops, OpKind::Take, OpKind::TakeWhile, OpKind::Skip, OpKind::Shard});
    return stage.source().is(OpKind::FromTensors) ||
           !std::ranges::all_of(selecting, [&](const FlowStage* one) { return facts.keepsAll(*one); });
}

void beyondDepth(const Facts& facts, Warnings& warnings, const FlowValue& op, double depth) {
    const bool isLone = op.data->type.rank() <= Axes(*op.data).batch || facts.roleOf(*op.data) == Role::Label;
    const ComponentObservation* seen = facts.observationOf(*op.data);
    const ValueRange range = seen && seen->valuesSeen > 0
                                 ? ValueRange{seen->valuesSeen, seen->least, seen->most}
                                 : ValueRange::of(facts.samplesOf(*op.data, isLone ? labelsRead : 0));
    if (static_cast<double>(range.count) >= 5 * depth && depth >= 10 && range.most * 4 < depth &&
        range.most > range.least && isLone && op.inFunction && facts.flow.run.complete &&
        !isSelection(facts, facts.flow.stage(op.stage)))
        warnings.add(
            code::ClassesUnused, op,
            fmt::format("{} spans only {}, but one_hot has places for {} classes", labelOf(op), range.text(), depth));
    // -1 in a sequence is padding, and 255 beside other classes marks the pixels of a mask to ignore.
    const bool isIgnored = !isLone && range.most == 255 && facts.rangeOf(*op.data).mostClass > 0;
    const bool isOutside = range.count > 0 && ((range.most >= depth && !isIgnored) || (range.least < 0 && isLone));
    const ComponentObservation* rows =
        isLone && !op.attribute(Attr::OnValue) && !op.attribute(Attr::OffValue) ? facts.observationOf(op) : nullptr;
    if (!isOutside && (!rows || rows->sum * depth >= static_cast<double>(rows->valuesSeen) - 0.5))
        return;
    Warning warning =
        warnings.add(code::LabelOutOfRange, op,
                     fmt::format("{} {} 0 to {}, so some rows are all zero and their class is lost", labelOf(op),
                                 isOutside ? fmt::format("spans {}, but one_hot has places for", range.text())
                                           : "goes beyond one_hot's places,",
                                 depth - 1));
    if (isOutside && range.least == 1 && range.most == depth)
        warning.wrapping("Count classes from 0", op, "$ - 1");
    if (!isLone && range.most == 255)
        warning.wrapping("Turn 255 into class 1", op, "$ // 255");
    // Numbers far beyond the depth are no labels at all.
    if (isOutside && range.least >= 0 && range.most < depth * 20)
        warning.setting(fmt::format("Set the depth to {:.0f}", range.most + 1), op, parameterOf(op, Attr::Depth),
                        fmt::format("{:.0f}", range.most + 1));
}

constexpr auto compareKeys = "Compare the table's keys with the data: letter case, spaces, and which names it holds";

void missedSome(Warnings& warnings, const FlowValue& op, const ComponentObservation* seen) {
    if (seen && Axes(op).exampleRank == 0 && seen->valueCounts.contains(-1) &&
        seen->valueCounts.at(-1) * 4 >= seen->valuesSeen)
        warnings
            .add(code::LookupMisses, op,
                 fmt::format("{} of {} keys are not found, and become -1", grouped(seen->valueCounts.at(-1)),
                             grouped(seen->valuesSeen)))
            .helping(compareKeys);
}

void missedKeys(const Facts& facts, Warnings& warnings, const FlowValue& op) {
    const StageObservation* stage = facts.observationOf(facts.flow.stage(op.stage));
    const ComponentObservation* seen = facts.observationOf(op);
    const bool isSeen = seen && seen->valuesSeen >= 4;
    // The one value that it had in a whole run, or else for the first elements.
    if (isSeen ? seen->least != seen->most : facts.rangeOf(op).levels != 1)
        return missedSome(warnings, op, seen);
    const ValueRange range = isSeen ? ValueRange{seen->valuesSeen, seen->least, seen->most}
                                    : ValueRange::of(facts.samplesOf(op, labelsRead));
    const std::vector<Tensor> given = facts.samplesOf(*op.data, isSeen ? 0 : labelsRead);
    const auto differs = [&](const Tensor& other) {
        return valuesText(storedValues(other)) != valuesText(storedValues(given[0]));
    };
    // Tables give -1 for an unknown key, by custom. Keras keeps 0 for them, unless it is told not to.
    const bool isLayer = op.step->operand("inputs") != nullptr, isWhole = stage && stage->passLength;
    const bool isUnknown =
        range.most == -1 || (range.most == 0 && isLayer && (isSeen ? isWhole : std::ranges::any_of(given, differs)));
    if (range.count >= 4 && range.least == range.most && (!isSeen || isWhole || range.count >= 32) &&
        (isUnknown || (isSeen && std::ranges::any_of(given, differs))))
        warnings
            .add(code::LookupMisses, op,
                 fmt::format("No key is found{}, so every result is {}",
                             given.empty() ? "" : ", not even " + valuesText(storedValues(given[0]), 3), range.most))
            .helping(compareKeys);
}

/// `argmax(name == NAMES)` is 0 for a name that is not among them.
void unmatchedNames(const Facts& facts, Warnings& warnings, const FlowValue& op) {
    const auto isNames = [](const FlowValue* operand) {
        return operand->constant && operand->constant->dtype() == DType::String && operand->constant->size() > 1;
    };
    const auto asksAny = [](const FlowValue* user) {
        return user->is(OpKind::Reduce) && user->type.dtype == DType::Bool;
    };
    if (op.operands.size() != 2 || std::ranges::count_if(op.operands, isNames) != 1 ||
        !facts.flow.stage(op.stage).is(OpKind::Map) || std::ranges::any_of(facts.usersOf(op), asksAny))
        return;
    const FlowValue& name = *op.operands[isNames(op.operands[0])];
    const std::vector<Tensor> matches = name.type.rank() == 0 ? facts.samplesOf(op, labelsRead) : std::vector<Tensor>();
    const auto missed =
        std::ranges::find_if(matches, [](const Tensor& match) { return ValueRange::of(match).most == 0; });
    if (missed == matches.end())
        return;
    // A shuffle above gives each short run the same order.
    if (const std::vector<Tensor> names = facts.samplesOf(name, labelsRead); names.size() == matches.size())
        warnings.add(code::LookupMisses, op,
                     fmt::format("{} matches none of the names, so it gets no class, or class 0 from argmax",
                                 valuesText(names[missed - matches.begin()])));
}

/// What a model is to learn from the rest of an element: the second of a pair, or the label of a dict.
const FlowValue* targetOf(const Facts& facts, const FlowStage& stage) {
    const Structure& structure = stage.type->element.structure;
    if (structure.kind == Structure::Kind::Tuple && structure.items.size() == 2 && structure.items[1].leafCount() == 1)
        return stage.components.back();
    FlowValues labels =
        structure.kind == Structure::Kind::Dict && stage.components.size() == 2 ? stage.components : FlowValues();
    std::erase_if(labels, [&](const FlowValue* one) { return facts.roleOf(*one) != Role::Label; });
    return labels.size() == 1 ? labels[0] : nullptr;
}

/// A label that is computed from the data, and comes out the same for all of it.
void constantLabel(const Facts& facts, Warnings& warnings, const FlowStage& map) {
    const StageObservation* stage = facts.observationOf(map);
    const FlowValue* label = targetOf(facts, map);
    const ComponentObservation* seen = label ? facts.observationOf(*label) : nullptr;
    if (!seen || !stage->passLength || seen->valuesSeen < 12 || seen->least != seen->most ||
        Axes(*label).exampleRank != 0 || isSelection(facts, map))
        return;
    const FlowValues history = facts.historyOf(*label);
    const auto decider = std::ranges::find_if(history, [](const FlowValue* one) {
        return one->inFunction && one->is({OpKind::ArgMax, OpKind::Equal, OpKind::Compare, OpKind::FloorDivide});
    });
    const auto isSaid = [&](const Diagnostic& other) { return other.place.stage == (*decider)->stage; };
    if (decider == history.end() || !(*decider)->data || std::ranges::any_of(warnings.found, isSaid))
        return;
    // The files of one folder have one class.
    const auto splitsText = [](const FlowValue* one) { return one->is(OpKind::SplitText); };
    if (!(*decider)->is(OpKind::ArgMax) || std::ranges::none_of(history, splitsText) ||
        facts.rangeOf(*(*decider)->data).most <= 0)
        warnings.add(code::LabelConstant, **decider,
                     fmt::format("The label is {} for all {} elements", seen->least, grouped(seen->valuesSeen)));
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

/// An element's pair is looked at after the last map, which may still take the label out.
void leakedLabel(const Facts& facts, Warnings& warnings, const FlowStage& last) {
    const DatasetType& type = *last.type;
    const std::vector<TensorType>& components = type.element.components;
    const Structure& structure = type.element.structure;
    const StageObservation* seen = facts.observationOf(last);
    if (!seen || structure.kind != Structure::Kind::Tuple || structure.items.size() != 2 ||
        structure.items[1].kind != Structure::Kind::Leaf || structure.items[0].kind == Structure::Kind::Tuple ||
        (components.size() == 2 && components[0].rank() <= components[1].rank()) || !isReal(components.back().dtype) ||
        components.back().rank() != std::max<int>(type.batchAxes, isBatched(components.back())) ||
        !std::ranges::all_of(components, &TensorType::isDense))
        return;
    Copies first;
    for (const Witness& element : seen->first)
        first.see(element.components);
    // Made-up numbers are often made from one another.
    if (!first.arePossible() || (last.source().is(OpKind::Counter) && !firstMatching(last.lane(), OpKind::Window)))
        return;
    Copies all;
    facts.read(last, 64, [&](const Element& element) { all.see(element.components); });
    const FlowStage* maker = &last;
    while (maker->input() && maker->input()->type->element.structure == structure)
        maker = maker->input();
    if (all.areCertain())
        warnings
            .add(code::LabelLeaks, *maker,
                 "One of the features equals the label in every example, so a model can read the answer off")
            .helping("Take the label out of the features, with pop or a shorter slice");
}

} // namespace

void checkLabels(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::Lookup, OpKind::Equal}))
        if (op->inFunction && op->data)
            (op->is(OpKind::Lookup) ? missedKeys : unmatchedNames)(facts, warnings, *op);
    for (const FlowValue* op : facts.values(OpKind::OneHot))
        if (op->data && op->number(Attr::Depth) && !facts.isGuarded(*op))
            beyondDepth(facts, warnings, *op, *op->number(Attr::Depth));
    for (const FlowStage* map : facts.stages(OpKind::Map))
        constantLabel(facts, warnings, *map);
    for (const FlowStage& stage : facts.flow.stages())
        if (stage.isBuilt && (stage.is({OpKind::Map, OpKind::Zip}) || stage.inputs.empty()) &&
            (stage.id == facts.flow.run.stage || !firstMatching(facts.flow.downstreamOf(stage), OpKind::Map)))
            leakedLabel(facts, warnings, stage);
}

} // namespace shapescope::checks
