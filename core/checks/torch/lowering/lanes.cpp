#include "core/base/text.h"
#include "core/checks/torch/lowering/lowering.h"

#include <algorithm>

// The stages of each loader.

namespace shapescope::checks {
namespace {

constexpr std::size_t mostTracedRecords = 48;
constexpr std::size_t mostLanes = 32;

/// Equal for datasets that hold the same records, whatever their transforms are.
std::string identityOf(const live::Recording& recording, const live::RecordedObject& dataset) {
    std::string text = fmt::format("{} {}", dataset.className, dataset.length.value_or(0));
    for (const live::RecordedArgument& argument : dataset.arguments) {
        const live::RecordedObject* object = recording.object(argument.object);
        for (const live::Leaf& leaf : nestOf(recording, argument).leaves)
            text += object ? (object->role == live::RecordedObject::Role::Dataset ? std::to_string(object->id) : "")
                    : leaf.value && !leaf.constant               ? fmt::format(" #{}", leaf.value->id)
                    : leaf.constant && leaf.holderName != "None" ? " " + valuesText(*leaf.constant, 64)
                                                                 : "";
    }
    return dataset.arguments.empty() && !dataset.at ? std::to_string(dataset.id) : text;
}

class LaneLowering {
public:
    LaneLowering(RecordedFlow& recorded, Lane& lane, const Mishap& mishap)
        : m_recorded(recorded), m_recording(recorded.recording), m_flow(recorded.flow), m_lane(lane), m_mishap(mishap) {
    }

    void addStages() {
        choose();
        const live::RecordedObject* picker = nullptr;
        const std::vector<Index> indices = indicesOf(picker);
        const FlowStage* last = m_lane.source = &addSource();
        if (picker) {
            FlowStage& subset = addHandingOn(OpKind::Subset, *last, picker);
            subset.attributes[Attr::Key] = &m_flow.addConstant(Tensor::vector(indices));
            last = m_lane.subset = &subset;
        }
        const live::RecordedObject* sampler = m_recording.object(m_lane.loader->sampler);
        if (m_lane.loader->shuffles || (sampler && sampler->className.find("Random") != std::string::npos))
            last = &addHandingOn(OpKind::Shuffle, *last, m_recording.object(m_lane.loader->object));
        m_lane.batches = &addBatches(*last);
    }

private:
    bool isOwn(live::Id pass) const {
        return m_recording.pass(pass) && m_recording.pass(pass)->loader == m_lane.loader->id;
    }

    /// The records, the batch and the loop that the dataflow follows.
    void choose() {
        std::vector<const live::RecordedRecord*>& records = m_lane.records;
        for (const live::RecordedPass& pass : m_recording.passes) {
            if (pass.loader != m_lane.loader->id)
                continue;
            if (!m_lane.pass || pass.records.size() > m_lane.pass->records.size())
                m_lane.pass = &pass;
            std::ranges::copy_if(pass.records, std::back_inserter(records), [](const live::RecordedRecord* record) {
                return !record->steps.empty() && !record->error;
            });
        }
        const live::RecordedBatch* odd = m_mishap.batch && isOwn(m_mishap.batch->pass) ? m_mishap.batch : nullptr;
        std::ranges::stable_sort(records, std::greater(), [&](const live::RecordedRecord* record) {
            return std::pair(odd && std::ranges::count(odd->records, record->id) > 0, record->steps.size());
        });
        if (m_mishap.record && isOwn(m_mishap.record->pass))
            records.insert(records.begin(), m_mishap.record);
        records.resize(std::min(records.size(), mostTracedRecords));

        const auto worth = [&](const live::RecordedLoop& loop) {
            const auto failed =
                std::ranges::count(loop.steps, m_mishap.error ? m_mishap.error->step : 0, &live::RecordedStep::id);
            return std::tuple(
                failed, loop.computesGradients,
                std::ranges::count(loop.steps, live::RecordedStep::Kind::Module, &live::RecordedStep::kind) > 0);
        };
        for (const live::RecordedLoop& loop : m_recording.loops)
            for (const live::Id id : loop.batches)
                if (const live::RecordedBatch* batch = m_recording.batch(id);
                    batch && isOwn(batch->pass) && (!m_lane.loop || worth(loop) > worth(*m_lane.loop)))
                    std::tie(m_lane.loop, m_lane.batch) = std::pair(&loop, batch);
        if (odd && (odd->error || !m_lane.batch))
            std::tie(m_lane.loop, m_lane.batch) = std::pair(nullptr, odd);
        else if (!m_lane.batch && m_lane.pass && !m_lane.pass->batches.empty())
            m_lane.batch = m_lane.pass->batches[0];
    }

    /// Finds the dataset below all subsets. `picker` becomes the outermost of those, or a sampler of some indices.
    std::vector<Index> indicesOf(const live::RecordedObject*& picker) {
        constexpr int deepest = 16;
        const live::RecordedObject* sampler = m_recording.object(m_lane.loader->sampler);
        picker = sampler && !sampler->indices.empty() ? sampler : nullptr;
        std::vector<Index> indices = picker ? picker->indices : std::vector<Index>();
        const live::RecordedObject*& dataset = m_lane.dataset = m_recording.object(m_lane.loader->dataset);
        for (int depth = 0; depth < deepest && dataset && dataset->isA("Subset") && dataset->attribute("dataset");
             ++depth) {
            std::erase_if(indices, [&](Index i) { return i < 0 || i >= std::ssize(dataset->indices); });
            for (Index& index : indices)
                index = dataset->indices[index];
            if (!picker)
                indices = (picker = dataset)->indices;
            dataset = m_recording.object(dataset->attribute("dataset")->object);
        }
        return indices;
    }

    StepPtr stageStep(const live::RecordedObject* object, Semantics semantics) {
        Step step = object ? *constructionFor(m_recorded, *object) : Step{.op = "DataLoader"};
        step.span = step.span ? step.span : m_lane.loader->at;
        step.name = step.name ? step.name : step.span;
        step.stage = static_cast<int>(m_flow.stages().size()) + 1;
        step.semantics = semantics;
        const StepPtr made = std::make_shared<Step>(std::move(step));
        for (const live::RecordedStage& stage : m_recorded.stages.stages)
            if (stage.loader == m_lane.loader &&
                (stage.object == object || stage.kind == live::RecordedStage::Kind::Loader))
                m_recorded.reportStages.emplace(made.get(), stage.number);
        return made;
    }

    static std::shared_ptr<DatasetType> datasetType(ElementType element, std::optional<Index> length, int batchAxes) {
        return std::make_shared<DatasetType>(
            DatasetType{std::move(element), length ? Cardinality::exactly(*length) : Cardinality(), 0, batchAxes});
    }

    FlowStage& addSource() {
        const live::RecordedObject* dataset = m_lane.dataset;
        const live::Item* tensors =
            dataset && dataset->className.ends_with(".TensorDataset") ? dataset->attribute("tensors") : nullptr;
        const StepPtr step = stageStep(dataset, tensors ? OpKind::FromSlices : OpKind::Other);
        const std::vector<const live::RecordedRecord*>& records = m_lane.records;
        if (!records.empty() && (!tensors || records[0]->error))
            lowerTrace(m_recorded, *records[0], {records.begin() + 1, records.end()}, step->stage,
                       m_mishap.error ? m_mishap.error->step : 0);
        std::vector<live::Nest> outputs;
        for (const live::RecordedRecord* record : records)
            outputs.push_back(record->error ? live::Nest() : nestOf(m_recording, record->output));
        const live::Nest own = outputs.empty() ? live::Nest() : outputs[0];
        const std::vector<live::Leaf> arrays =
            tensors ? nestOf(m_recording, *tensors).leaves : std::vector<live::Leaf>();
        ElementType element{own.leaves.empty() ? Structure::flatTuple(0) : own.structure};
        FlowValues made;
        for (std::size_t i = 0; i < own.leaves.size(); ++i) {
            made.push_back(&valueFor(m_recorded, arrays.size() == own.leaves.size() ? arrays[i] : own.leaves[i]));
            TensorType& type = element.components.emplace_back(tensors ? typeAfter(own.leaves[i], &made[i]->type, step)
                                                                       : made[i]->type);
            // Only a library's dataset is known to number its classes as it lists them.
            if (i == 1 && dataset && !dataset->defined && !dataset->classes.empty() && type.rank() == 0)
                type.meaning = std::make_shared<Meaning>(
                    Meaning{Meaning::Role::Label, "", std::make_shared<std::vector<std::string>>(dataset->classes)});
        }
        FlowStage& source = m_flow.addStage(step->semantics, {},
                                            datasetType(element, dataset ? dataset->length : std::nullopt, 0), step);
        source.isBuilt = !made.empty();
        source.operands = {&m_flow.addConstant(
            Tensor::string(dataset ? identityOf(m_recording, *dataset) : std::to_string(source.id)))};
        for (std::size_t i = 0; i < made.size(); ++i) {
            Sighting sighting;
            for (const live::Nest& output : outputs)
                sighting.leaves.push_back(output.leaves.size() == made.size() ? std::optional(output.leaves[i])
                                                                              : std::nullopt);
            noteSighting(m_recorded, m_flow.addComponent(source, {made[i]}), std::move(sighting));
        }
        return source;
    }

    FlowStage& addHandingOn(OpKind kind, const FlowStage& input, const live::RecordedObject* object) {
        const std::optional<Index> length = kind == OpKind::Subset ? object->length : std::nullopt;
        FlowStage& stage =
            m_flow.addStage(kind, {&input}, datasetType(input.type->element, length, 0), stageStep(object, kind));
        stage.isBuilt = input.isBuilt;
        for (const FlowValue* component : input.components)
            noteSighting(m_recorded, m_flow.addComponent(stage, {component}), m_recorded.sightingOf(*component));
        return stage;
    }

    FlowStage& addBatches(const FlowStage& input) {
        const StepPtr step = stageStep(m_recording.object(m_lane.loader->object), OpKind::Batch);
        const live::RecordedBatch* batch = m_lane.batch;
        const live::RecordedObject* collate = m_recording.object(m_lane.loader->collate);
        const bool isOwnCollate = batch && collate && collate->defined;
        for (const live::Id id : batch ? batch->records : std::vector<live::Id>())
            if (const live::RecordedRecord* record = m_recording.record(id); record && !record->error)
                if (const std::vector<live::Leaf> leaves = nestOf(m_recording, record->output).leaves;
                    leaves.size() == input.components.size())
                    for (std::size_t i = 0; i < leaves.size(); ++i)
                        if (leaves[i].value)
                            m_recorded.values[leaves[i].value->id] = input.components[i];
        if (isOwnCollate)
            lowerTrace(m_recorded, *batch, {}, step->stage, m_mishap.error ? m_mishap.error->step : 0);
        const live::Nest own = batch && !batch->error ? nestOf(m_recording, batch->output) : live::Nest();
        ElementType element{own.leaves.empty() ? Structure::flatTuple(0) : own.structure};
        const bool isBatched = m_lane.loader->batchSize || m_lane.loader->batchSampler;
        const OriginPtr examples = std::make_shared<Origin>(Origin{step});
        std::vector<FlowValues> from;
        for (std::size_t i = 0; i < own.leaves.size(); ++i) {
            const live::Leaf& leaf = own.leaves[i];
            const bool isStacked = !isOwnCollate && own.leaves.size() == input.components.size();
            from.push_back({isStacked ? input.components[i] : &valueFor(m_recorded, leaf)});
            const TensorType& given = from[i][0]->type;
            TensorType type = given;
            if (isStacked && isBatched && leaf.type().rank() == given.rank() + 1) {
                type.shape = leaf.type().shape;
                for (int axis = 0; axis < given.rank(); ++axis)
                    type.shape.dims()[axis + 1].origin = given.shape[axis].origin;
                type.shape.rankOrigin = given.shape.rankOrigin;
                type.dtype = leaf.dtype;
            } else if (isStacked) {
                type = typeAfter(leaf, nullptr, nullptr);
            }
            std::vector<Dim>& dims = type.shape.dims();
            // `pad_sequence` and a transposition put the examples second, and no more than two axes of a size tell.
            if (const auto axis = std::ranges::find(dims, batch->size, &Dim::size);
                isBatched && axis != dims.end() && axis - dims.begin() < 2 &&
                (isStacked || std::ranges::count(dims, batch->size, &Dim::size) == 1))
                axis->origin = examples;
            element.components.push_back(std::move(type));
        }
        FlowStage& stage =
            m_flow.addStage(OpKind::Batch, {&input}, datasetType(element, m_lane.loader->batches, isBatched), step);
        stage.title = "DataLoader";
        stage.isBuilt = input.isBuilt && !own.leaves.empty();
        if (m_lane.loader->batchSize)
            stage.attributes[Attr::BatchSize] = &m_flow.addConstant(Tensor::scalar(*m_lane.loader->batchSize));
        for (std::size_t i = 0; i < own.leaves.size(); ++i)
            noteSighting(m_recorded, m_flow.addComponent(stage, from[i]), {.leaves = {own.leaves[i]}});
        return stage;
    }

    RecordedFlow& m_recorded;
    const live::Recording& m_recording;
    Dataflow& m_flow;
    Lane& m_lane;
    const Mishap& m_mishap;
};

} // namespace

void lowerLanes(RecordedFlow& recorded, const Mishap& mishap) {
    const live::RecordedPass* failing = recorded.recording.pass(mishap.record  ? mishap.record->pass
                                                                : mishap.batch ? mishap.batch->pass
                                                                               : 0);
    for (const live::RecordedLoader& loader : recorded.recording.loaders)
        if (recorded.lanes.size() < mostLanes || (failing && failing->loader == loader.id))
            LaneLowering(recorded, recorded.lanes.emplace_back(Lane{&loader}), mishap).addStages();
}

} // namespace shapescope::checks
