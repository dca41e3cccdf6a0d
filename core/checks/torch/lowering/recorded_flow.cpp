#include "core/base/text.h"
#include "core/checks/torch/lowering/lowering.h"
#include "core/facts/facts.h"
#include "core/trace/model_values.h"

#include <algorithm>
#include <set>

// The whole of a recording: what comes before the loaders, their loops, and what those are for.

namespace shapescope::checks {
namespace {

/// A variable's name has one of these words, as `val_loader` and `testloader` do.
bool isNamedFor(const std::string& name, std::string_view words) {
    std::string letters = lowered(name);
    std::ranges::replace_if(
        letters, [](char c) { return c < 'a' || c > 'z'; }, ' ');
    return std::ranges::any_of(split(letters, ' '), [&](std::string_view word) {
        for (const std::string_view ending : {"loader", "data", "set", "dl"})
            word.remove_suffix(word.ends_with(ending) && word != ending ? ending.size() : 0);
        return !word.empty() && isAmong(word, words);
    });
}

bool isNamedFor(const RecordedFlow& recorded, const Lane& lane, std::string_view words) {
    const live::RecordedObject* dataset = recorded.recording.object(lane.loader->dataset);
    return isNamedFor(lane.loader->name, words) || (dataset && isNamedFor(dataset->name, words));
}

/// Nothing if neither the loop nor the names tell.
std::optional<FeedPurpose> purposeOf(const RecordedFlow& recorded, const Lane& lane, bool reachesModel) {
    if (lane.trains())
        return FeedPurpose::Training;
    const bool isForTraining = isNamedFor(recorded, lane, "train training");
    if (isNamedFor(recorded, lane, "val valid validation dev test testing eval holdout") && !isForTraining)
        return FeedPurpose::Validation;
    const auto trainsOnIt = [&](const Lane& other) {
        return other.trains() && other.loader->dataset == lane.loader->dataset;
    };
    if (std::ranges::none_of(recorded.lanes, &Lane::trains))
        return isForTraining || lane.loader->shuffles || lane.loader->made == 1 ? std::optional(FeedPurpose::Training)
                                                                                : std::nullopt;
    if (!reachesModel)
        return std::nullopt;
    return !isForTraining && std::ranges::none_of(recorded.lanes, trainsOnIt) && lane.isScored()
               ? FeedPurpose::Validation
               : FeedPurpose::Evaluation;
}

void addFeed(RecordedFlow& recorded, const Lane& lane, std::vector<live::Id>& models) {
    const FlowValue* entry = nullptr;
    for (const FlowValue& value : recorded.flow.values()) {
        const FlowValue* form =
            isOfModel(value.semantics) && !value.is(OpKind::Loss) && value.stage == 0 ? value.data : nullptr;
        while (form && !form->is(OpKind::Component))
            form = form->data;
        if (form && form->stage == lane.batches->id && (entry = &value))
            break;
    }
    const std::optional<FeedPurpose> purpose = purposeOf(recorded, lane, entry && lane.loop);
    if (!purpose || lane.batches->components.empty())
        return;
    const live::RecordedObject* layer = entry ? recorded.objectOf(*entry) : nullptr;
    if (layer && std::ranges::count(models, layer->id) == 0)
        models.push_back(layer->id);
    const Span at = lane.pass && lane.pass->at ? lane.pass->at : lane.loader->at;
    recorded.flow.feeds.push_back(
        {.purpose = *purpose,
         .model = layer ? static_cast<int>(std::ranges::find(models, layer->id) - models.begin()) : 0,
         .stage = lane.batches,
         .step = std::make_shared<Step>(Step{.op = "the loop", .span = at, .name = at, .semantics = OpKind::Feed}),
         .input = entry ? entry->data : nullptr,
         .changesWeights = std::ranges::any_of(recorded.recording.loops, &live::RecordedLoop::optimizes)});
}

/// A component that is large, or was not kept, has no items: its axes follow one of size 0.
std::vector<Tensor> smallComponentsOf(const live::Recording& recording, const live::RecordedRecord& record) {
    constexpr Index mostItems = 256;
    std::vector<Tensor> components;
    for (const live::Leaf& leaf : nestOf(recording, record.output).leaves)
        components.push_back(
            leaf.isExact() && leaf.shape && leaf.shape->count() <= mostItems
                ? leaf.tensor()
                : Tensor::allocate(DType::Float32,
                                   Shape{0} + (leaf.shape && leaf.shape->rank() <= 3 ? *leaf.shape : Shape())));
    return components;
}

/// Gives the records of the lane's longest pass that are like the one which the dataflow follows.
void readRecords(const live::Recording& recording, const Lane& lane, Index most,
                 const std::function<void(const Element&)>& see) {
    for (std::size_t i = 0; lane.pass && i < lane.pass->records.size() && std::cmp_less(i, most); ++i) {
        const Element element{lane.pass->records[i]->error ? std::vector<Tensor>()
                                                           : smallComponentsOf(recording, *lane.pass->records[i])};
        if (!element.components.empty() && element.components.size() == lane.source->components.size())
            see(element);
    }
}

/// The first records of a reshaped array show what the reshape did to all of them.
void addSamplesOfRecords(Dataflow& flow) {
    for (const FlowValue& value : flow.values()) {
        const FlowValue* form = value.stage != 0 && !value.samples.empty() && value.type.rank() == 3 ? &value : nullptr;
        const auto keepsLayout = [&](const FlowValue& one) {
            return one.data && one.data->type.rank() >= 3 &&
                   one.is({Trait::Elementwise, OpKind::Component, OpKind::Subscript}) &&
                   one.data->type.shape.slice(one.data->type.rank() - 3) == value.type.shape;
        };
        while (form && keepsLayout(*form))
            form = form->data;
        if (form && form->is(OpKind::Reshape) && form->stage == 0 && form->samples.empty())
            flow.at(*form).samples = value.samples;
    }
}

} // namespace

bool Lane::isScored() const {
    return loop && std::ranges::any_of(loop->steps, [](const live::RecordedStep* step) {
               return step->op == "==" || step->op.ends_with("Loss") || step->op.ends_with("_loss") ||
                      (step->op.starts_with("torch.") && step->op.find("cross_entropy") != std::string::npos) ||
                      live::shortNameOf(step->op) == "eq";
           });
}

RecordedFlow::RecordedFlow(const live::RecordedStages& recordedStages, const Mishap& mishap)
    : stages(recordedStages), recording(*recordedStages.recording) {
    flow.framework = Framework::PyTorch;
    const live::Id failing = mishap.error ? mishap.error->step : 0;
    for (const live::RecordedTrace& setup : recording.setups)
        lowerTrace(*this, setup, {}, 0, failing);
    lowerLanes(*this, mishap);
    for (const live::RecordedLoop& loop : recording.loops)
        if (std::ranges::count(lanes, &loop, &Lane::loop) > 0 ||
            (!failed && std::ranges::count(loop.steps, failing, &live::RecordedStep::id) > 0))
            lowerTrace(*this, loop, {}, 0, failing);
    addSamplesOfRecords(flow);

    std::vector<live::Id> models;
    for (const Lane& lane : lanes) {
        addFeed(*this, lane, models);
        StageObservation& seen = flow.run.observations[lane.source->id];
        readRecords(recording, lane, 4,
                    [&](const Element& element) { seen.first.push_back({.components = element.components}); });
        seen.elements = lane.pass ? std::ssize(lane.pass->records) : 0;
    }
    flow.read = [this](const FlowStage& stage, Index records, const std::function<void(const Element&)>& see) {
        if (const Lane* lane = laneOf(stage.id); lane && &stage != lane->batches)
            readRecords(recording, *lane, records, see);
        return false;
    };
}

const Sighting& RecordedFlow::sightingOf(const FlowValue& value) const {
    static const Sighting none;
    const auto found = sightings.find(value.id);
    return found == sightings.end() ? none : found->second;
}

const live::RecordedObject* RecordedFlow::objectOf(const FlowValue& value) const {
    const live::RecordedStep* step = sightingOf(value).step;
    return step ? recording.object(step->object) : nullptr;
}

const Lane* RecordedFlow::laneOf(int stage) const {
    const auto found = std::ranges::find_if(
        lanes, [&](const Lane& lane) { return lane.source->id <= stage && stage <= lane.batches->id; });
    return found == lanes.end() ? nullptr : &*found;
}

const Lane* RecordedFlow::laneOf(const FlowValue& value) const {
    const FlowValue* form = &value;
    while (form && form->stage == 0)
        form = form->data;
    return form ? laneOf(form->stage) : nullptr;
}

} // namespace shapescope::checks
