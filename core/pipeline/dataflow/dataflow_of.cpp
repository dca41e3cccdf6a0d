#include "core/pipeline/dataflow/dataflow_of.h"

#include "core/pipeline/dataflow/operands.h"
#include "core/pipeline/dataflow/replay.h"
#include "core/pipeline/probe.h"
#include "core/trace/model_values.h"
#include "core/trace/plugins/keras.h"

#include <algorithm>

namespace shapescope {
namespace {

void markNeeded(const std::vector<Operand>& operands, std::vector<bool>& isNeeded) {
    for (const Operand& operand : operands) {
        if (operand.type)
            isNeeded[operand.type->definition] = true;
        markNeeded(operand.items, isNeeded);
    }
}

/// By number. Most of what a script computes outside its stages never reaches them.
std::vector<bool> neededDefinitions(const std::vector<Definition>& definitions) {
    const std::vector<bool> isOfElement =
        descendantsOf(definitions, [](int, const Definition& one) { return one.semantics.is(OpKind::Component); });
    // What a model, or the loop around it, makes of a stage's elements.
    std::vector<bool> isNeeded = descendantsOf(definitions, [&](int number, const Definition& one) {
        return isOfElement[number] && isOfModel(one.semantics);
    });
    // A model that is called on arrays matters where its results meet labels.
    const std::vector<bool> isOfAnyModel =
        descendantsOf(definitions, [](int, const Definition& one) { return isOfModel(one.semantics); });
    for (std::size_t number = definitions.size(); number > 0; --number) {
        const Definition& one = definitions[number - 1];
        const bool mayBePython = one.semantics.is(Trait::Random) && (!one.symbol || one.symbol.rank() == 0);
        const bool compares =
            isOfAnyModel[number] && one.semantics.is({OpKind::Loss, OpKind::Metric, OpKind::Subtract});
        if (one.step->stage != 0 || mayBePython || compares || one.semantics.is({OpKind::Reseed, OpKind::ParseExample}))
            isNeeded[number] = true;
        if (isNeeded[number])
            markNeeded(one.inputs ? *one.inputs : one.step->operands, isNeeded);
    }
    return isNeeded;
}

/// What a source in memory is given for each component, where that is a Python list.
const Operand* listFor(const FlowStage& source, std::size_t component) {
    const Operand* data = source.is({OpKind::FromSlices, OpKind::FromTensors}) ? source.step->operand(0) : nullptr;
    const Structure& structure = source.type->element.structure;
    if (!data || structure.kind == Structure::Kind::Leaf)
        return data;
    if (data->items.size() != source.type->element.components.size() || structure.items.size() != data->items.size())
        return nullptr;
    if (structure.kind != Structure::Kind::Dict)
        return &data->items[component];
    const auto found = std::ranges::find(data->items, structure.keys[component], &Operand::key);
    return found == data->items.end() ? nullptr : &*found;
}

/// The stream of the node that draws for a call in a function; empty if there is none.
std::optional<std::uint64_t> streamOf(const Definition& definition) {
    if (!definition.inFunction || !definition.symbol || !definition.symbol.data().graph)
        return std::nullopt;
    for (const Node& node : definition.symbol.data().graph->nodes())
        if (node.effect == Effect::Random && node.step && &node.step->written() == &definition.step->written())
            return node.randomIdentity;
    return std::nullopt;
}

class Describer {
public:
    Describer(const Plan& plan, Dataflow& flow, Replay& replay)
        : m_plan(plan), m_flow(flow), m_replay(replay), m_values(flow, plan.trace().definitions.size()) {}

    void describe() {
        for (const TracedStage& traced : m_plan.stages())
            addStage(traced);
        for (const TracedFeed& traced : m_plan.trace().feeds) {
            if (traced.stage == 0)
                continue;
            const FlowFeed& feed = m_flow.feeds.emplace_back(
                FlowFeed{traced.purpose, traced.model, m_stages[traced.stage - 1], traced.step,
                         static_cast<int>(m_plan.interpreter().kerasDialect().version()) + 1});
            m_replay.feeds.emplace(&feed, traced.graph.get());
        }
        for (const TracedCall& call : m_plan.trace().calls)
            notePass(*call.step);
        const std::vector<Definition>& definitions = m_plan.trace().definitions;
        const std::vector<bool> isNeeded = neededDefinitions(definitions);
        for (const Seeds::StageStream& drawing : m_plan.interpreter().tracer().seeds.stageStreams())
            if (FlowStage& stage = *m_stages[drawing.stage - 1]; !stage.stream)
                stage.stream = drawing.stream;
        int output = 0;
        for (int number = 1; number <= std::ssize(definitions); ++number) {
            const Definition& one = definitions[number - 1];
            output = number > 1 && definitions[number - 2].step == one.step ? output + 1 : 0;
            finishStagesBefore(one.step->stage);
            const FlowValue* value = !isNeeded[number]                     ? nullptr
                                     : one.semantics.is(OpKind::Component) ? addComponent(one)
                                                                           : &addValue(one, output);
            if (value)
                m_values.define(number, *value);
        }
        finishStagesBefore(static_cast<int>(m_stages.size()) + 1);
    }

private:
    void addStage(const TracedStage& traced) {
        FlowStages inputs;
        for (const int input : traced.inputs)
            inputs.push_back(m_stages[input - 1]);
        FlowStage& stage = m_flow.addStage(traced.step ? traced.step->semantics : Semantics(), std::move(inputs),
                                           traced.dataset ? traced.dataset.type().dataset : nullptr, traced.step);
        m_stages.push_back(&stage);
        stage.title = traced.op && traced.op->stage ? traced.op->stage->title : "Unknown stage";
        stage.line = m_plan.lineOf(traced.number);
        stage.span = traced.site.span;
        stage.name = traced.site.name;
        stage.isBuilt = m_plan.canRun(traced.number);
        stage.callsFunction = !traced.functions.empty();
        for (const Argument& argument : traced.arguments) {
            if (const std::optional<FunctionInfo> function = m_plan.interpreter().describeFunction(argument.value)) {
                stage.parameters = function->parameters;
                stage.function = function->definition;
                break;
            }
        }
        const Operand* files = traced.step && traced.inputs.empty() ? traced.step->operand(0) : nullptr;
        if (files && files->constant && files->constant->dtype() == DType::String && files->constant->size() > 0)
            stage.file = m_plan.environment().locate(files->constant->stringAt());
    }

    void notePass(const Step& step) {
        const bool iterates = step.op == "Dataset.__iter__" || step.op == "Dataset.as_numpy_iterator";
        const Operand* dataset = iterates ? step.operand(0) : nullptr;
        if (dataset && dataset->type && dataset->type->dataset && dataset->type->dataset->stage != 0)
            m_flow.passes.push_back(
                {m_stages[dataset->type->dataset->stage - 1], dataset->span ? dataset->span : step.span});
    }

    /// Gives them their arguments, and components if they failed before they could define any.
    void finishStagesBefore(int number) {
        for (; m_finished + 1 < number; ++m_finished) {
            FlowStage& stage = *m_stages[m_finished];
            while (stage.type && stage.components.size() < stage.type->element.components.size())
                m_flow.addComponent(stage, handedOn(stage));
            if (!stage.step)
                continue;
            OperandValues::Bound bound = m_values.bind(*stage.step);
            stage.operands = std::move(bound.operands);
            stage.attributes = std::move(bound.attributes);
            const std::vector<StageFunction>& functions = m_plan.stage(stage.id).functions;
            if (stage.is(OpKind::Filter) && !functions.empty() && functions[0].results.size() == 1) {
                const Symbol& result = functions[0].results[0];
                stage.predicate = m_values.valueOf({.type = result.type(), .constant = result.data().constant});
            }
        }
    }

    /// For a stage's next component: those at its place in the inputs, if all have the stage's structure.
    static FlowValues handedOn(const FlowStage& stage) {
        FlowValues from;
        for (const FlowStage* input : stage.inputs)
            if (input->type && input->type->element.structure == stage.type->element.structure)
                from.push_back(input->components.at(stage.components.size()));
        return from;
    }

    const FlowValue* addComponent(const Definition& definition) {
        FlowStage& stage = *m_stages[definition.step->stage - 1];
        if (!stage.type || stage.components.size() == stage.type->element.components.size())
            return nullptr;
        const FlowValue* given = m_values.defined(definition.inputs->front().type->definition);
        FlowValues from = stage.is(Trait::Joins) || (!given && !stage.is({OpKind::Map, OpKind::FlatMap}))
                              ? handedOn(stage)
                              : FlowValues();
        if (const Operand* list = given ? nullptr : listFor(stage, stage.components.size()))
            given = m_values.valueOf(*list);
        if (from.empty() && given)
            from.push_back(given);
        return &m_flow.addComponent(stage, std::move(from));
    }

    const FlowValue& addValue(const Definition& definition, int output) {
        const Step& step = *definition.step;
        const StepPtr& written = step.outer ? step.outer : definition.step;
        OperandValues::Bound bound = m_values.bind(step, definition.inputs ? &*definition.inputs : nullptr);
        // A call that shuffles several arrays alike gives each of them back.
        if (step.is(OpKind::Permute) && output > 0 && output < std::ssize(bound.operands))
            std::swap(bound.operands[0], bound.operands[output]);
        const TensorType type = definition.symbol ? definition.symbol.type()
                                : definition.semantics.is(OpKind::Permute)
                                    ? TensorType{DType::Variant, StaticShape::unknownRank()}
                                    : TensorType{DType::Variant};
        const Operand* key = step.is(OpKind::Subscript) && bound.operands.size() == 1 ? step.operand(1) : nullptr;
        const Operand* training = step.attribute(Attr::Training);
        const bool isAtRest = step.is(Trait::Random) && training && training->text == "False";
        FlowValue& value =
            key ? addSubscript(m_flow, *bound.operands[0], *key, bound.attributes[Attr::Key], type, written)
                : m_flow.add(isAtRest ? OpKind::Cast : definition.semantics, bound.operands, type, written);
        if (!key)
            value.attributes = std::move(bound.attributes);
        value.written = std::move(bound.written);
        value.output = output;
        if (value.is(Trait::Random) && !value.is(Trait::Stateless))
            value.stream = streamOf(definition);
        value.inFunction = definition.inFunction && step.stage != 0;
        value.isWritten = !step.outer;
        if (definition.symbol) {
            if (const Tensor* constant = definition.symbol.computed())
                value.constant = *constant;
            m_replay.symbols.emplace(value.id, definition.symbol);
            value.feed = feedOf(definition.symbol);
        }
        noteChance(value);
        return value;
    }

    const FlowFeed* feedOf(const Symbol& symbol) const {
        for (const Graph* graph = symbol.data().graph.get(); graph; graph = graph->parent().get())
            for (const auto& [feed, own] : m_replay.feeds)
                if (own == graph)
                    return feed;
        return nullptr;
    }

    /// Keeps track of the values that depend on a draw, and so of the branches that one picks.
    void noteChance(const FlowValue& value) {
        const auto isDrawn = [&](const FlowValue* one) { return m_drawn.contains(one); };
        if (value.is(Trait::Generates) ? value.is(Trait::Random) : std::ranges::any_of(value.operands, isDrawn))
            m_drawn.insert(&value);
        if (value.is(OpKind::Branch) && !value.operands.empty() && isDrawn(value.operands[0]))
            for (const FlowValue* choice : std::span(value.operands).subspan(1))
                if (const auto symbol = m_replay.symbols.find(choice->id); symbol != m_replay.symbols.end())
                    m_replay.openBranches.insert(symbol->second.data().graph.get());
    }

    const Plan& m_plan;
    Dataflow& m_flow;
    Replay& m_replay;
    OperandValues m_values;
    std::vector<FlowStage*> m_stages;
    int m_finished = 0;
    std::set<const FlowValue*> m_drawn;
};

} // namespace

Dataflow dataflowOf(const Plan& plan, RunEvidence run, const Cancel& cancel) {
    Dataflow flow;
    Replay replay{&plan, cancel};
    Describer(plan, flow, replay).describe();
    flow.output = plan.output();
    flow.isScript = std::holds_alternative<Script>(plan.subject());
    flow.run = std::move(run);
    flow.replay = std::move(replay);
    flow.read = [&plan, cancel](const FlowStage& stage, Index records, const std::function<void(const Element&)>& see) {
        return probe(plan, stage.id, records, cancel, see).evidence.complete;
    };
    return flow;
}

} // namespace shapescope
