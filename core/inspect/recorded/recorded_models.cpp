#include "core/inspect/detail/specs.h"
#include "core/inspect/recorded/recorded_report.h"

#include <algorithm>
#include <set>

namespace shapescope {
namespace {

using live::Id;
using live::RecordedObject;
using live::RecordedStep;

constexpr int deepestModule = 24;
constexpr int mostModules = 20'000;
constexpr std::size_t mostModels = 32;

void addValueIds(const live::Item& item, std::vector<Id>& ids) {
    if (item.value != 0)
        ids.push_back(item.value);
    for (const live::Item& inner : item.items)
        addValueIds(inner, ids);
}

std::vector<Id> argumentIds(const RecordedStep& step) {
    std::vector<Id> ids;
    for (const live::RecordedArgument& argument : step.arguments)
        addValueIds(argument, ids);
    return ids;
}

std::vector<Id> resultIds(const RecordedStep& step) {
    std::vector<Id> ids = step.changed;
    addValueIds(step.result, ids);
    return ids;
}

class RecordedModelReporter {
public:
    explicit RecordedModelReporter(const live::RecordedStages& recorded)
        : m_recorded(recorded), m_recording(*recorded.recording) {
        for (const live::RecordedLoop& loop : m_recording.loops) {
            std::set<Id> called;
            for (const RecordedStep* step : loop.steps) {
                if (step->kind != RecordedStep::Kind::Module)
                    continue;
                if (called.insert(step->object).second || step->hasFailed)
                    m_calls[step->object].push_back(step);
                m_turns.emplace(step->object, m_turns.size());
            }
        }
    }

    std::vector<ModelReport> report() && {
        for (const live::RecordedLoop& loop : m_recording.loops)
            addLoop(loop);
        for (ModelReport& model : m_models) {
            const auto trains = [](const FeedReport& feed) { return feed.purpose == FeedPurpose::Training; };
            for (FeedReport& feed : model.feeds) {
                if (!trains(feed) && std::ranges::any_of(model.feeds, trains))
                    feed.purpose = FeedPurpose::Validation;
                else if (!trains(feed) && feed.losses.empty())
                    feed.purpose = FeedPurpose::Prediction;
                for (std::size_t i = 0; i < feed.losses.size(); ++i)
                    if (i == model.losses.size())
                        model.losses.push_back(feed.losses[i]);
                    else if (feed.losses[i].hasFailed)
                        model.losses[i] = feed.losses[i];
            }
        }
        return std::move(m_models);
    }

private:
    bool isLoss(const RecordedStep& step) const {
        const RecordedObject* object = m_recording.object(step.object);
        if (step.kind != RecordedStep::Kind::Module)
            return step.op.starts_with("torch.nn.functional.") &&
                   (step.op.ends_with("_loss") || step.op.find("cross_entropy") != std::string::npos ||
                    step.op.ends_with("kl_div"));
        const live::RecordedValue* result = m_recording.value(step.result.value);
        return object && (object->isA("_Loss") || (result && result->shape == Shape() && object->parameters.empty() &&
                                                   object->children.empty() && argumentIds(step).size() > 1));
    }

    /// Sizes that differ between the calls are unknown.
    std::vector<TensorSpec> specsOf(const std::vector<const RecordedStep*>& calls,
                                    std::vector<Id> (*idsOf)(const RecordedStep&)) {
        std::vector<TensorSpec> merged;
        for (const RecordedStep* call : calls) {
            std::vector<TensorSpec> specs;
            for (const Id id : idsOf(*call))
                if (const live::RecordedValue* value = m_recording.value(id);
                    value && value->holder != live::ValueType::Holder::Python)
                    specs.push_back(SpecMaker()(live::Leaf::of(*value).type()));
            // What a failing call got is what matters.
            if (merged.empty() || (call->hasFailed && !specs.empty()))
                merged = specs;
            for (std::size_t i = 0; i < specs.size() && specs.size() == merged.size(); ++i)
                for (int axis = 0; axis < specs[i].rank() && specs[i].rank() == merged[i].rank(); ++axis)
                    if (specs[i].shape.axes[axis].size != merged[i].shape.axes[axis].size)
                        merged[i].shape.axes[axis] = {-1, m_varying};
        }
        return merged;
    }

    /// The modules of a list or a dict, which is never called itself, count as its owner's.
    void addLayers(LayerReport& whole, const RecordedObject& module, const std::string& prefix, int depth) {
        for (const RecordedObject::Child& child : module.children) {
            const RecordedObject* object = m_recording.object(child.object);
            if (!object || object->isA("_Loss") || depth > deepestModule || ++m_moduleCount > mostModules)
                continue;
            if (!m_calls.contains(object->id) && (object->isA("ModuleList") || object->isA("ModuleDict")))
                addLayers(whole, *object, prefix + child.name + ".", depth + 1);
            else
                whole.layers.push_back(layerOf(*object, prefix + child.name, depth + 1));
        }
    }

    LayerReport layerOf(const RecordedObject& module, std::string name, int depth) {
        const auto [entry, isNew] = m_numbers.emplace(module.id, static_cast<int>(m_numbers.size()) + 1);
        m_objects[entry->second] = module.id;
        LayerReport layer{.number = entry->second,
                          .name = std::move(name),
                          .className = std::string(live::shortNameOf(module.className)),
                          .span = module.at,
                          .isWritten = !!module.at,
                          .parameters = 0};
        if (const auto calls = m_calls.find(module.id); calls != m_calls.end()) {
            layer.arguments = specsOf(calls->second, argumentIds);
            layer.outputs = specsOf(calls->second, resultIds);
            layer.hasFailed = std::ranges::any_of(calls->second, &RecordedStep::hasFailed) && m_recording.failure;
        }
        for (const RecordedObject::Parameter& parameter : module.parameters)
            layer.weights.push_back({parameter.name, SpecMaker()(live::Leaf{parameter.type}.type()).shape});
        std::set<Id> counted;
        layer.parameters = parametersOf(module, counted, 0);
        addLayers(layer, module, {}, depth);
        std::ranges::stable_sort(layer.layers, {}, [&](const LayerReport& each) {
            const auto turn = m_turns.find(m_objects[each.number]);
            return turn == m_turns.end() || layer.className == "Sequential" ? m_turns.size() : turn->second;
        });
        return layer;
    }

    /// A module that is shared counts once.
    Index parametersOf(const RecordedObject& module, std::set<Id>& counted, int depth) const {
        Index count = 0;
        if (depth > deepestModule || !counted.insert(module.id).second)
            return count;
        for (const RecordedObject::Parameter& parameter : module.parameters)
            count += parameter.type.shape ? parameter.type.shape->count() : 0;
        for (const RecordedObject::Child& child : module.children)
            if (const RecordedObject* inner = m_recording.object(child.object))
                count += parametersOf(*inner, counted, depth + 1);
        return count;
    }

    /// Finds which of its layers each one reads, from the steps of one of its calls.
    void link(LayerReport& whole, const std::multimap<Id, const RecordedStep*>& parts, const RecordedStep& call,
              int depth) const {
        std::map<Id, std::set<int>> givers;
        for (const Id id : argumentIds(call))
            givers[id];
        std::set<int> called, latest;
        std::vector<const RecordedStep*> open{&call};
        while (!open.empty() && depth <= deepestModule) {
            const RecordedStep& step = *open.back();
            open.pop_back();
            const auto number = step.kind == RecordedStep::Kind::Module ? m_numbers.find(step.object) : m_numbers.end();
            const auto layer =
                std::ranges::find(whole.layers, number == m_numbers.end() ? 0 : number->second, &LayerReport::number);
            if (const auto [first, last] = parts.equal_range(step.id); layer == whole.layers.end() && first != last) {
                for (auto part = last; part != first;)
                    open.push_back((--part)->second);
                continue;
            }
            std::set<int> read;
            bool isLinked = false;
            for (const Id id : argumentIds(step)) {
                const live::RecordedValue* value = m_recording.value(id);
                if (const auto found = givers.find(id);
                    found != givers.end() && value && value->holder != live::ValueType::Holder::Python) {
                    read.insert(found->second.begin(), found->second.end());
                    isLinked = true;
                }
            }
            if (layer != whole.layers.end() && called.insert(layer->number).second) {
                // A library computes between its modules out of sight.
                const std::set<int>& inputs = isLinked ? read : latest;
                layer->inputs.assign(inputs.begin(), inputs.end());
                link(*layer, parts, step, depth + 1);
                latest = read = {layer->number};
            } else if (!isLinked) {
                continue;
            }
            for (const Id id : resultIds(step))
                givers[id] = read;
        }
    }

    /// Null if it is a part of another, or there are too many.
    ModelReport* modelCalledBy(const RecordedStep& call, const live::RecordedLoop& loop) {
        const RecordedObject* module = m_recording.object(call.object);
        if (const auto known = m_numbers.find(call.object); known != m_numbers.end()) {
            const auto holds = [&](const ModelReport& model) { return model.find(known->second) != nullptr; };
            const auto found = std::ranges::find_if(m_models, holds);
            return found == m_models.end() ? nullptr : &*found;
        }
        if (!module || m_models.size() == mostModels)
            return nullptr;
        const std::string name =
            module->name.empty() ? std::string(live::shortNameOf(module->className)) : module->name;
        ModelReport& model = m_models.emplace_back(ModelReport{layerOf(*module, name, 0)});
        std::multimap<Id, const RecordedStep*> parts;
        for (const RecordedStep* step : loop.steps)
            parts.emplace(step->parent, step);
        link(model, parts, call, 0);
        return &model;
    }

    void addLoss(FeedReport& feed, const RecordedStep& call) {
        const RecordedObject* object = m_recording.object(call.object);
        const std::vector<TensorSpec> operands = specsOf({&call}, argumentIds);
        LossReport loss{.name = std::string(live::shortNameOf(call.op)),
                        .span = call.at || !object ? call.at : object->at,
                        .hasFailed = call.hasFailed && m_recording.failure};
        if (operands.size() > 1) {
            loss.predictions = operands[0];
            loss.targets = operands[1];
        }
        const auto known = std::ranges::find(feed.losses, loss.span, &LossReport::span);
        if (known == feed.losses.end())
            feed.losses.push_back(std::move(loss));
        else if (loss.hasFailed)
            *known = std::move(loss);
    }

    void addLoop(const live::RecordedLoop& loop) {
        const int stage = loop.batches.empty() ? 0 : m_recorded.stageOfBatch(loop.batches.front());
        std::set<Id> inModule, inLoss;
        FeedReport* feed = nullptr;
        for (const RecordedStep* step : loop.steps) {
            const bool isInner = inModule.contains(step->parent), isModule = step->kind == RecordedStep::Kind::Module;
            if (isInner || isModule)
                inModule.insert(step->id);
            if (inLoss.contains(step->parent) || isLoss(*step)) {
                if (feed && !inLoss.contains(step->parent))
                    addLoss(*feed, *step);
                inLoss.insert(step->id);
            } else if (ModelReport* model = isModule && !isInner ? modelCalledBy(*step, loop) : nullptr) {
                const bool trains = loop.computesGradients || (step->isTraining && !step->isWithoutGradients);
                const FeedPurpose purpose = trains ? FeedPurpose::Training : FeedPurpose::Evaluation;
                const auto known = std::ranges::find_if(model->feeds, [&](const FeedReport& each) {
                    return each.stage == stage && each.purpose == purpose;
                });
                feed = known != model->feeds.end() ? &*known
                                                   : &model->feeds.emplace_back(FeedReport{purpose, stage, step->at});
            }
        }
    }

    const live::RecordedStages& m_recorded;
    const live::Recording& m_recording;
    /// By module: its first call in each loop, and any that failed; and its place in the order of first calls.
    std::map<Id, std::vector<const RecordedStep*>> m_calls;
    std::map<Id, std::size_t> m_turns;
    std::map<Id, int> m_numbers;
    std::map<int, Id> m_objects;
    int m_moduleCount = 0;
    std::vector<ModelReport> m_models;
    UnknownOriginPtr m_varying =
        std::make_shared<const UnknownOrigin>(UnknownOrigin{.reason = "It differs from batch to batch"});
};

} // namespace

std::vector<ModelReport> recordedModels(const live::RecordedStages& recorded) {
    return RecordedModelReporter(recorded).report();
}

} // namespace shapescope
