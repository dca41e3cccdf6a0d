#include "core/engine/run.h"

#include "core/engine/run_state.h"

#include <algorithm>

namespace shapescope {
namespace {

void collectRecords(const Lineage& lineage, std::size_t limit, std::vector<RecordId>& records) {
    if (lineage.record.source >= 0 && records.size() < limit && std::ranges::count(records, lineage.record) == 0)
        records.push_back(lineage.record);
    if (!lineage.parts)
        return;
    for (const Lineage& part : *lineage.parts) {
        if (records.size() >= limit)
            return;
        collectRecords(part, limit, records);
    }
}

} // namespace

std::size_t Run::State::allowance(const StepPtr& stage, std::size_t wanted, Index perRecord) {
    if (!settings.recordBudget)
        return wanted;
    return std::min(wanted,
                    static_cast<std::size_t>(std::max<Index>(0, *settings.recordBudget * perRecord - m_spent[stage])));
}

void Run::State::spend(const StepPtr& stage, std::size_t records) {
    m_spent[stage] += static_cast<Index>(records);
}

Run::Run(const Environment& environment, RunSettings settings)
    : Environment(environment), m_state(std::make_unique<State>(std::move(settings))) {
    if (m_state->settings.shard.count > 1 && m_state->settings.cuts.empty())
        throw std::invalid_argument("A sharded run needs its cuts");
    if (m_state->settings.reading)
        reading = m_state->settings.reading;
    isBounded = m_state->settings.recordBudget.has_value();
}

Run::~Run() = default;

int Run::sourceId(int stage, std::string_view file, RecordPlace::Unit unit) {
    const std::scoped_lock lock(m_state->m_sourcesMutex);
    const auto [entry, isNew] =
        m_state->m_sourceIds.try_emplace({stage, std::string(file), unit}, static_cast<int>(m_state->m_sources.size()));
    if (isNew)
        m_state->m_sources.push_back({stage, std::string(file), unit});
    return entry->second;
}

RecordPlace Run::placeOf(RecordId record) const {
    const std::scoped_lock lock(m_state->m_sourcesMutex);
    const bool isKnown = record.source >= 0 && record.source < std::ssize(m_state->m_sources);
    RecordPlace place = isKnown ? m_state->m_sources[record.source] : RecordPlace{};
    place.index = record.index;
    return place;
}

std::vector<RecordPlace> Run::placesOf(const Lineage& lineage, std::size_t limit) const {
    std::vector<RecordId> records;
    collectRecords(lineage, limit, records);
    std::vector<RecordPlace> places;
    places.reserve(records.size());
    for (const RecordId& record : records)
        places.push_back(placeOf(record));
    return places;
}

bool Run::drain(const Dataset& dataset, std::optional<Index> limit, const std::function<bool(Element&)>& consume) {
    m_state->stopsEarly |= limit.has_value();
    const IteratorPtr iterator = dataset.iterate(*this);
    Chunk chunk;
    // Pulls start small, so that the first elements come at once and little is computed past an early failure.
    Index wanted = 2;
    for (Index count = 0; !limit || count < *limit; count += std::ssize(chunk)) {
        cancel.check();
        chunk.clear();
        iterator->pull(chunk, static_cast<std::size_t>(limit ? std::min(wanted, *limit - count) : wanted));
        if (chunk.empty())
            return true;
        if (!std::ranges::all_of(chunk, std::cref(consume)))
            return false;
        wanted = std::min<Index>(wanted * 4, chunkLength);
    }
    return false;
}

bool Run::wasCutShort() const {
    return m_state->wasCutShort;
}

const Observations& Run::observations() const {
    return m_state->observations;
}

Witness witnessOf(const Run& run, const Element& element) {
    return {run.placesOf(element.lineage), element.components};
}

FaultPtr failureOf(Fault fault, const Run& run, const Element& element) {
    if (fault.witnesses.empty())
        if (Witness witness = witnessOf(run, element); !witness.records.empty() || !witness.components.empty())
            fault.witnesses.push_back(std::move(witness));
    return std::make_shared<Fault>(std::move(fault));
}

} // namespace shapescope
