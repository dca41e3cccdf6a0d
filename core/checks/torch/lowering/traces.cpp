#include "core/base/random.h"
#include "core/checks/steps.h"
#include "core/checks/torch/lowering/lowering.h"
#include "core/facts/facts.h"

#include <algorithm>
#include <cmath>
#include <set>

// The steps of a trace as ops. Only those without children count: the others hand their results on.

namespace shapescope::checks {
namespace {

using live::Leaf;
using live::RecordedStep;

bool isArrayLeaf(const Leaf& leaf) {
    return leaf.value && leaf.holder != live::ValueType::Holder::Python;
}

std::uint64_t hashOfText(std::string_view text) {
    return std::hash<std::string_view>()(text);
}

/// The innermost steps of a trace, each with what tells it from the others in any run of the same code.
struct InnermostSteps {
    using Key = std::tuple<std::string_view, const Source*, std::uint32_t, std::uint32_t, int>;

    InnermostSteps(const live::Recording& recording, const live::RecordedTrace& trace) {
        std::set<live::Id> parents;
        for (const RecordedStep* step : trace.steps)
            parents.insert(step->parent);
        std::map<Key, int> rounds;
        for (const RecordedStep* step : trace.steps) {
            // A transform may be made anew for each record.
            const live::RecordedObject* object = recording.object(step->object);
            const Span& at = !step->at && object ? object->at : step->at;
            Key key{step->op, at.source.get(), at.begin, at.end, 0};
            std::get<4>(key) = rounds[key]++;
            if (!parents.contains(step->id))
                byKey[inOrder.emplace_back(key, step).first] = step;
        }
    }

    std::vector<std::pair<Key, const RecordedStep*>> inOrder;
    std::map<Key, const RecordedStep*> byKey;
};

class StepLowering {
public:
    /// `runs` has the step itself, and then its twin in each other run, or null.
    StepLowering(RecordedFlow& recorded, std::vector<const RecordedStep*> runs, int stage)
        : m_recorded(recorded), m_runs(std::move(runs)), m_own(*m_runs[0]) {
        for (const live::RecordedArgument& argument : m_own.arguments)
            for (const Leaf& leaf : nestOf(recorded.recording, argument).leaves)
                if (leaf.value)
                    valueFor(recorded, leaf);
        m_step = stepFor(recorded, m_own, stage);
        gatherOperands();
    }

    const FlowValue& addFailure() {
        FlowValue& value =
            m_recorded.flow.add(OpKind::Other, m_operands, {.shape = StaticShape::unknownRank()}, m_step);
        value.written = m_written;
        noteSighting(m_recorded, value, {.step = &m_own, .site = site()});
        return value;
    }

    void addResults() {
        std::vector<std::vector<Leaf>> results;
        for (const RecordedStep* run : m_runs)
            results.push_back(run ? resultsOf(*run) : std::vector<Leaf>());
        const auto arrays = static_cast<std::size_t>(std::ranges::count_if(results[0], isArrayLeaf));
        // A transform that gets an image and its mask gives each back in its place.
        const bool isPairwise =
            m_own.kind == RecordedStep::Kind::Transform && arrays > 1 && arrays == m_operands.size();
        for (std::size_t i = 0, array = 0; i < results[0].size(); array += isArrayLeaf(results[0][i++])) {
            Sighting sighting{.step = &m_own, .site = site()};
            for (const std::vector<Leaf>& leaves : results)
                sighting.leaves.push_back(leaves.size() == results[0].size() ? std::optional(leaves[i]) : std::nullopt);
            if (results[0][i].value && isPairwise && isArrayLeaf(results[0][i]))
                addResult(std::move(sighting), static_cast<int>(i), {m_operands[array]}, {m_written[array]});
            else if (results[0][i].value)
                addResult(std::move(sighting), static_cast<int>(i), m_operands, m_written);
        }
    }

private:
    Span site() const {
        const RecordedStep* written = writtenAround(m_recorded.recording, m_own);
        return written ? written->at : Span();
    }

    std::vector<Leaf> resultsOf(const RecordedStep& step) const {
        std::vector<Leaf> leaves = nestOf(m_recorded.recording, step.result).leaves;
        for (const live::Id id : step.changed)
            if (const live::RecordedValue* value = m_recorded.recording.value(id))
                leaves.push_back(Leaf::of(*value));
        return leaves;
    }

    /// The arrays, and in arithmetic the numbers too. Without an array, whatever has been traced.
    void gatherOperands() {
        const std::size_t first = m_step->operands.size() - m_own.arguments.size();
        const bool isArithmetic = m_step->is(Trait::Elementwise) && !m_step->is({Trait::KeepsValues, Trait::OnImages});
        std::vector<std::size_t> order(m_own.arguments.size());
        for (std::size_t i = 0; i < order.size(); ++i)
            order[i] = i;
        // The leaves of a dict come sorted by their keys.
        if (m_own.result.type == "dict")
            std::ranges::stable_sort(order, {}, [&](std::size_t i) { return m_own.arguments[i].name; });
        for (const bool takesAny : {false, true}) {
            for (const std::size_t i : m_operands.empty() ? order : std::vector<std::size_t>()) {
                for (const Leaf& leaf : nestOf(m_recorded.recording, m_own.arguments[i]).leaves) {
                    const bool isNumber = isArithmetic && isReal(leaf.dtype) && leaf.constant;
                    if (!isArrayLeaf(leaf) && !isNumber && !(takesAny && leaf.value))
                        continue;
                    const FlowValue& operand = valueFor(m_recorded, leaf);
                    if (isArithmetic || m_step->is(OpKind::Loss) || std::ranges::count(m_operands, &operand) == 0) {
                        m_operands.push_back(&operand);
                        m_written.push_back(&m_step->operands[first + i]);
                    }
                }
            }
        }
    }

    /// Of the plain arguments that differ from run to run, as the corner of a crop does; 0 if none does.
    std::uint64_t varyingArguments() const {
        const auto textsOf = [&](const RecordedStep& step) {
            std::vector<std::string> texts;
            for (const live::RecordedArgument& argument : step.arguments)
                for (const Leaf& leaf : nestOf(m_recorded.recording, argument).leaves)
                    if (!isArrayLeaf(leaf) && leaf.constant)
                        texts.push_back(valuesText(*leaf.constant));
            return texts;
        };
        const std::vector<std::string> own = textsOf(m_own);
        std::set<std::size_t> varying;
        for (const RecordedStep* run : m_runs) {
            const std::vector<std::string> other = run ? textsOf(*run) : own;
            for (std::size_t i = 0; other.size() == own.size() && i < own.size(); ++i)
                if (own[i] != other[i])
                    varying.insert(i);
        }
        std::uint64_t hash = 0;
        for (const std::size_t i : varying)
            hash = mixed(hash, hashOfText(own[i]));
        return hash;
    }

    /// Equal for steps that the same random numbers decide; 0 if none does.
    std::uint64_t streamOf(const Semantics& semantics, const FlowValue* data, const Leaf& result) const {
        std::uint64_t stream = 0;
        const auto include = [&](const live::Draws& draws) {
            for (const auto& [generator, state] : draws)
                stream = mixed(stream, hashOfText(generator + state));
        };
        include(m_own.draws);
        for (const RecordedStep* step = &m_own; step; step = m_recorded.recording.step(step->parent)) {
            if (step != &m_own && isAmong(live::shortNameOf(step->op), "RandomApply RandomChoice OneOf"))
                include(step->draws);
            for (const live::Id id : step->under)
                if (const auto test = m_recorded.values.find(id); test != m_recorded.values.end())
                    for (const FlowValue* form = test->second; form;
                         form = form->operands.empty() ? nullptr : form->operands[0])
                        stream = form->stream ? mixed(stream, *form->stream) : stream;
        }
        const bool moves =
            semantics.is({OpKind::Crop, OpKind::Warp, OpKind::Rotate, OpKind::Flip, OpKind::Subscript}) ||
            spellingOf(*m_step) == "resized_crop";
        const auto drawsHere = [&](const FlowValue& one) { return one.stage == m_step->stage && one.stream; };
        if (moves && data && data->inFunction && data->type.rank() >= 2 && data->type.rank() == result.type().rank() &&
            varyingArguments() != 0 && std::ranges::any_of(m_recorded.flow.values(), drawsHere))
            stream = mixed(stream, varyingArguments());
        return stream;
    }

    /// `(x - mean) / std`; null unless the call states both.
    FlowValue* addNormalisation(const LoweredCall& call, const TensorType& type) {
        const auto statistic = [&](std::string_view name, double factor) -> const FlowValue* {
            const Operand* given = call.setting(name);
            if (!given || !given->constant || !isReal(given->constant->dtype()))
                return nullptr;
            std::vector<double> numbers;
            for (Index i = 0; i < given->constant->size(); ++i)
                numbers.push_back(std::round(given->constant->realAt(i) * factor * 1e5) / 1e5);
            return &m_recorded.flow.addConstant(Tensor::vector(numbers));
        };
        // That of albumentations scales too.
        const double levels = numberOf(call.setting("max_pixel_value")).value_or(1);
        const FlowValue *mean = statistic("mean", levels), *deviation = statistic("std", levels);
        if (!mean || !deviation)
            return nullptr;
        FlowValue& centred = m_recorded.flow.add(OpKind::Subtract, {call.operands[0], mean}, type, m_step);
        centred.written = {m_written[0]};
        m_recorded.sightings[centred.id] = {&m_own, {call.result}, site()};
        FlowValue& scaled = m_recorded.flow.add(OpKind::Divide, {&centred, deviation}, type, m_step);
        scaled.isWritten = false;
        return &scaled;
    }

    void addResult(Sighting sighting, int output, FlowValues operands, std::vector<const Operand*> written) {
        const LoweredCall call{m_own, m_step, sighting.leaf(), std::move(operands)};
        Refinement found = refined(m_recorded, call);
        const FlowValue* data = call.operands.empty() ? nullptr : call.operands[0];
        const auto isUntouched = [](const std::optional<Leaf>& one) {
            return !one || (one->value && one->value->same);
        };
        const bool isPassed = data && found.semantics.is({Trait::OnImages, Trait::MovesPixels, OpKind::Other}) &&
                              std::ranges::all_of(sighting.leaves, isUntouched) &&
                              data->type.shape == call.result.type().shape;
        if (isPassed)
            found = {OpKind::Identity};
        const std::uint64_t stream = isPassed ? 0 : streamOf(found.semantics, data, call.result);
        if (stream != 0)
            found.semantics.traits = found.semantics.traits | Trait::Random;
        std::map<Attr, const FlowValue*> attributes;
        for (const auto& [attribute, tensor] : found.attributes)
            attributes[attribute] = &m_recorded.flow.addConstant(tensor);

        FlowValue* value = found.semantics.is(OpKind::Standardize) && data
                               ? addNormalisation(call, typeAfter(call.result, &data->type, m_step))
                               : nullptr;
        if (!value) {
            value = &m_recorded.flow.add(found.semantics, call.operands, call.result.type(), m_step);
            value->written = std::move(written);
        }
        value->attributes = std::move(attributes);
        value->type = typeAfter(call.result, value->data ? &value->data->type : nullptr, m_step,
                                value->integers(Attr::Permutation));
        value->output = output;
        value->stream = stream != 0 ? std::optional(stream) : std::nullopt;
        noteSighting(m_recorded, *value, std::move(sighting));
        addReshapedSamples(*value);
    }

    /// A loop keeps few samples, but a reshape of a batch has the batch's numbers.
    void addReshapedSamples(FlowValue& value) const {
        double factor = 1;
        const FlowValue* form = value.is(OpKind::Reshape) && value.samples.empty() ? value.data : nullptr;
        while (form && form->samples.empty() && form->data && (factorOf(*form) || &unwrapped(*form) != form)) {
            factor *= factorOf(*form).value_or(1);
            form = form->data;
        }
        if (!form || form->samples.empty() || form->samples[0].size() != value.type.shape.count() ||
            !isReal(form->type.dtype))
            return;
        Tensor sample = Tensor::allocate(DType::Float32, value.type.shape.sizes());
        for (Index i = 0; i < sample.size(); ++i)
            sample.mutableData<float>()[i] = static_cast<float>(form->samples[0].realAt(i) * factor);
        value.samples = {sample};
    }

    RecordedFlow& m_recorded;
    std::vector<const RecordedStep*> m_runs;
    const RecordedStep& m_own;
    StepPtr m_step;
    FlowValues m_operands;
    std::vector<const Operand*> m_written;
};

} // namespace

void lowerTrace(RecordedFlow& recorded, const live::RecordedTrace& trace,
                const std::vector<const live::RecordedTrace*>& others, int stage, live::Id failing) {
    std::vector<InnermostSteps> twins;
    for (const live::RecordedTrace* other : others)
        twins.emplace_back(recorded.recording, *other);
    const InnermostSteps own(recorded.recording, trace);
    for (const auto& [key, step] : own.inOrder) {
        std::vector<const RecordedStep*> runs{step};
        for (const InnermostSteps& other : twins) {
            const auto twin = other.byKey.find(key);
            runs.push_back(twin == other.byKey.end() || twin->second->hasFailed ? nullptr : twin->second);
        }
        if (!step->hasFailed)
            StepLowering(recorded, std::move(runs), stage).addResults();
    }
    if (const auto found = std::ranges::find(trace.steps, failing, &RecordedStep::id); found != trace.steps.end())
        recorded.failed = &StepLowering(recorded, {*found}, stage).addFailure();
}

} // namespace shapescope::checks
