#include "core/live/stages/lane.h"

#include <algorithm>
#include <set>

namespace shapescope::live {
namespace {

constexpr std::size_t mostWitnessedBatches = 16;

Fault faultOf(const RecordedError& error, const RecordedStage& stage) {
    const std::string type(shortNameOf(error.type));
    return {Error(code::PythonError, error.message.empty() ? type : type + ": " + error.message), stage.span,
            stage.number};
}

/// Some list in it has an item for each record, which has not been stacked.
bool listsRecords(const Item& item, Index size, bool isWhole) {
    return (!isWhole && item.kind == Item::Kind::Items && item.keys.empty() && item.length == size) ||
           std::ranges::any_of(item.items, [&](const Item& inner) { return listsRecords(inner, size, false); });
}

/// The first record of a batch and the first that is unlike it, as PyTorch's message has them, but with the unusual one
/// last. None if all are alike.
std::vector<Witness> unlikeRecordsIn(const RecordedStages& all, const RecordedElement& batch,
                                     const RecordedStage& input) {
    const auto outputOf = [&](const RecordedRecord* record) { return nestOf(*all.recording, record->output); };
    const auto other = std::ranges::find_if(batch.records, [&](const RecordedRecord* record) {
        return outputOf(record).shapesText() != outputOf(batch.records.front()).shapesText();
    });
    if (other == batch.records.end())
        return {};
    const auto usualness = [&](const RecordedRecord* record) {
        const Nest nest = outputOf(record);
        const auto isAlike = [&](const RecordedRecord* one) { return outputOf(one).shapesText() == nest.shapesText(); };
        return std::pair(input.isUsual(nest), std::ranges::count_if(batch.records, isAlike));
    };
    std::array pair{batch.records.front(), *other};
    if (usualness(pair[0]) < usualness(pair[1]))
        std::swap(pair[0], pair[1]);
    std::vector<Witness> witnesses;
    for (const RecordedRecord* record : pair) {
        Witness& witness = witnesses.emplace_back();
        if (all.places.contains(record->id))
            witness.records = {all.places.at(record->id)};
        if (const Nest nest = nestOf(*all.recording, record->output); std::ranges::all_of(nest.leaves, &Leaf::hasItems))
            std::ranges::transform(nest.leaves, std::back_inserter(witness.components), &Leaf::tensor);
    }
    return witnesses;
}

} // namespace

LaneBuilder::LaneBuilder(RecordedStages& all, const RecordedLoader& loader)
    : m_all(all), m_recording(*all.recording), m_loader(loader), m_extent{&loader} {}

void LaneBuilder::build() {
    readPasses();
    Branch all{m_recording.object(m_loader.dataset), m_records};
    for (const RecordedRecord* record : m_records)
        if (const std::optional<Tensor>& index = record->index.constant;
            index && index->rank() == 0 && isInteger(index->dtype()))
            all.indices[record->id] = index->integerAt();
    const int items = addDataset(all);
    if (m_recording.object(m_loader.sampler) && all.dataset && !all.dataset->isIterable)
        addSampler(items, all);
    addBatches(m_all.stages.back().number);
    m_extent.stage = m_all.stages.back().number;
    m_all.loaders.push_back(m_extent);
}

void LaneBuilder::readPasses() {
    const bool isExport = m_recording.mode == Recording::Mode::Export;
    const auto rankOf = [](const RecordedPass* pass) {
        return std::pair(pass->ending == RecordedPass::Ending::Complete, pass->recordCount);
    };
    for (const RecordedPass& pass : m_recording.passes) {
        if (pass.loader != m_loader.id)
            continue;
        m_passes.push_back(&pass);
        if (!m_longest || rankOf(&pass) > rankOf(m_longest) || (isExport && rankOf(&pass) == rankOf(m_longest)))
            m_longest = &pass;
    }
    if (isExport && m_longest && m_passes.back()->isByProbe &&
        m_passes.back()->ending == RecordedPass::Ending::Complete)
        m_longest = m_passes.back();
    if (isExport && m_longest)
        m_passes = {m_longest};
    else if (m_recording.mode == Recording::Mode::Follow && m_longest && m_passes.back()->isByProbe)
        m_passes = {m_longest = m_passes.back()};
    // A record that a later pass reads again is a further draw of it.
    std::map<std::pair<std::string, bool>, int> draws;
    for (const RecordedPass* pass : m_passes) {
        std::set<std::pair<std::string, bool>> read;
        Index position = 0;
        for (const RecordedRecord* record : pass->records) {
            const std::optional<Tensor>& index = record->index.constant;
            const std::pair key(index ? valuesText(*index, 64) : std::to_string(position++), record->error.has_value());
            const bool isNew = read.insert(key).second || m_recording.mode == Recording::Mode::Follow;
            m_turns[record->id] = {std::ssize(m_records), (draws[key] += isNew ? 1 : 0) - 1};
            m_records.push_back(record);
            if (record->error && !record->steps.empty() && m_tracedFailures.size() < 64)
                m_tracedFailures.push_back(record);
        }
        m_extent.hasLastBatch |= pass->hasLast;
        m_extent.failures = std::max(m_extent.failures, pass->failedCount);
    }
    for (const Id object : {m_loader.dataset, m_loader.sampler})
        if (const RecordedObject* counted = m_recording.object(object); counted && counted->length)
            m_extent.length = counted->length;
    if (!m_longest)
        return;
    m_extent.records = m_longest->recordCount;
    m_extent.isComplete = m_longest->ending == RecordedPass::Ending::Complete;
    if (m_extent.isComplete && !m_extent.length)
        m_extent.length = m_extent.records;
}

RecordedStage& LaneBuilder::add(RecordedStage::Kind kind, const RecordedObject* object, std::vector<int> inputs) {
    const bool liesInDataset = kind == RecordedStage::Kind::Step || kind == RecordedStage::Kind::Item;
    const Span near = liesInDataset && !inputs.empty() ? m_all.stage(inputs.front()).span : m_loader.at;
    RecordedStage& stage = m_all.stages.emplace_back();
    stage = {.number = static_cast<int>(m_all.stages.size()),
             .kind = kind,
             .span = near,
             .inputs = std::move(inputs),
             .loader = &m_loader,
             .object = object};
    nameStage(stage);
    return stage;
}

void LaneBuilder::fill(RecordedStage& stage, const Records& records, const NestMaker& make, StageCounts counts) {
    for (const RecordedRecord* record : records) {
        const FaultPtr failure = failureOf(*record);
        const auto [order, draw] = m_turns.at(record->id);
        if (std::optional<Nest> nest = failure ? Nest() : make(*record))
            stage.elements.push_back({{record}, nullptr, std::move(*nest), failure, order, draw});
    }
    m_typer.describe(stage, counts);
}

FaultPtr LaneBuilder::failureOf(const RecordedRecord& record) const {
    const auto found = m_all.recordFailures.find(record.id);
    return found == m_all.recordFailures.end() ? nullptr : found->second;
}

void LaneBuilder::noteFailure(const RecordedRecord& record, const RecordedStage& stage) {
    if (!record.error || failureOf(record))
        return;
    Fault fault = faultOf(*record.error, stage);
    Witness& witness = fault.witnesses.emplace_back();
    if (m_all.places.contains(record.id))
        witness.records = {m_all.places.at(record.id)};
    if (!stage.inputs.empty() && !record.steps.empty()) {
        const RecordedStage& input = m_all.stage(stage.inputs.front());
        const auto entered = std::ranges::find(input.elements, m_turns.at(record.id).first, &RecordedElement::order);
        if (entered != input.elements.end() && input.shows(*entered))
            for (const Leaf& leaf : entered->nest.leaves)
                witness.components.push_back(leaf.tensor());
    }
    m_all.recordFailures[record.id] = std::make_shared<const Fault>(std::move(fault));
}

void LaneBuilder::addTime(RecordedStage& stage, std::vector<double> times, double count) {
    // The first calls are slowed by imports and caches, so a mean would mislead.
    std::ranges::sort(times);
    stage.observation.seconds += times.empty() ? 0 : times[(times.size() - 1) / 2] * count;
}

void LaneBuilder::addSampler(int input, const Branch& all) {
    RecordedStage& stage = add(RecordedStage::Kind::Sampler, m_recording.object(m_loader.sampler), {input});
    Branch sampled = all;
    sampled.dataset = stage.object;
    fillWithItems(stage, sampled);
}

void LaneBuilder::addBatches(int input) {
    RecordedStage& collate = add(RecordedStage::Kind::Collate, m_recording.object(m_loader.collate), {input});
    std::vector<double> times;
    Index order = 0;
    for (const RecordedPass* pass : m_passes) {
        for (const RecordedBatch* batch : pass->batches) {
            RecordedElement element{.batch = batch, .draw = std::numeric_limits<int>::max()};
            for (const Id id : batch->records) {
                if (const auto turn = m_turns.find(id); turn != m_turns.end()) {
                    element.records.push_back(m_recording.record(id));
                    element.draw = std::min(element.draw, turn->second.second);
                    element.failure = element.failure ? element.failure : failureOf(*element.records.back());
                    order = std::max(order, turn->second.first);
                }
            }
            element.order = order;
            if (element.records.empty())
                element.draw = pass == m_passes.front() ? 0 : 1;
            if (batch->error && !element.failure) {
                Fault fault = faultOf(*batch->error, collate);
                if (m_all.batchFailures.size() < mostWitnessedBatches)
                    fault.witnesses = unlikeRecordsIn(m_all, element, m_all.stage(input));
                element.failure = std::make_shared<const Fault>(std::move(fault));
            }
            // An export leaves records that fail out of their batch.
            if (!batch->error && std::exchange(element.failure, nullptr))
                for (const RecordedRecord* record : element.records)
                    if (const FaultPtr failure = failureOf(*record))
                        collate.elements.push_back({{record}, nullptr, {}, failure, order, element.draw});
            if (element.failure)
                m_all.batchFailures[batch->id] = element.failure;
            else if (batch->output)
                element.nest = nestOf(m_recording, batch->output);
            for (const RecordedStep* step : batch->steps)
                m_all.stageOfStep[step->id] = collate.number;
            if (!batch->steps.empty())
                times.push_back(batch->steps.front()->seconds);
            collate.elements.push_back(std::move(element));
        }
    }
    StageCounts counts{m_loader.batches.value_or(Cardinality::unknown), m_longest};
    // An audit reads each record once, which may take other batches than an epoch has.
    if (m_recording.mode == Recording::Mode::Export && m_extent.isComplete && m_longest->isByProbe)
        counts.length = m_longest->batchCount;
    // A scan reads records, and makes no batches of them.
    for (const RecordedPass* pass : m_passes)
        if (counts.pass->batchCount < pass->batchCount && (counts.pass != m_longest || m_longest->batchCount == 0))
            counts.pass = pass;
    m_extent.batches = counts.pass ? counts.pass->batchCount : 0;
    if (const std::shared_ptr<const DatasetType> items = m_all.stage(input).type) {
        const auto isAlike = [&](const RecordedElement& batch) {
            return batch.nest.leaves.empty() || batch.nest.structure.paths() == items->element.structure.paths();
        };
        for (int i = 0; i < std::ssize(items->element.components); ++i)
            if (items->element.components[i].meaning->role == Meaning::Role::Label &&
                std::ranges::all_of(collate.elements, isAlike))
                counts.label = i;
        counts.classNames = m_classNames;
        collate.listsRecords = std::ranges::any_of(collate.elements, [&](const RecordedElement& each) {
            const Index leaves = std::ssize(each.nest.leaves), own = std::ssize(items->element.components);
            return leaves > own && each.batch->size > 1 &&
                   listsRecords(each.batch->output, each.batch->size, leaves / own != each.batch->size);
        });
    }
    const auto failedToStack = [](const RecordedElement& batch) {
        return batch.batch && batch.failure && batch.failure->witnesses.size() == 2;
    };
    if (collate.op == "default_collate" && std::ranges::any_of(collate.elements, failedToStack))
        counts.unstackable = m_all.stage(input).type.get();
    m_typer.describe(collate, counts);

    RecordedStage batches = collate;
    addTime(collate, std::move(times), static_cast<double>(m_extent.batches));
    RecordedStage& loader = add(RecordedStage::Kind::Loader, m_recording.object(m_loader.object), {batches.number});
    if (batches.type) {
        DatasetType type = *batches.type;
        type.stage = loader.number;
        loader.type = std::make_shared<const DatasetType>(std::move(type));
    }
    loader.holders = std::move(batches.holders);
    loader.elements = std::move(batches.elements);
    loader.observation = std::move(batches.observation);
    loader.listsRecords = batches.listsRecords;
    loader.isWhole = batches.isWhole;
    loader.isExact = batches.isExact;
    loader.thinning = std::move(batches.thinning);
}

} // namespace shapescope::live
