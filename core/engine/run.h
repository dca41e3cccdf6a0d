#pragma once

#include "core/engine/dataset.h"
#include "core/graph/frame.h"
#include "core/tensor/observations.h"

namespace shapescope {

struct RunSettings {
    /// 0 for as many as there are cores. The results do not depend on it.
    int threads = 0;
    /// Collects Observations.
    bool observes = true;
    /// Looks at the values of every element, and not at a sample of the large ones.
    bool seesEveryValue = false;
    /// A failed element leaves a batch on its own, and takes no other example with it.
    bool batchesPastFailures = false;
    /// Sees every chunk as it leaves a stage, on the thread that pulls.
    std::function<void(int stage, std::span<const Element> elements)> tap;
    /// The run ends early, as if its sources had: none gives more records than this. For previews and for
    /// filters that never match on an endless source.
    std::optional<Index> recordBudget;
    Shard shard;
    /// From `shardCuts`: these stages are computed whole, and only the shard's part of their elements goes on.
    std::vector<int> cuts;
    /// Takes the place of Environment::reading.
    std::function<void(const std::string& path)> reading;
    /// These stages would repeat without end, and give one pass.
    std::vector<int> singlePasses;
    /// Gets each failure that ignore_errors drops, on the thread that pulls.
    std::function<void(const Element& failed)> setAside;
};

/// What the iterators of one run share.
class Run : public Environment {
public:
    Run(const Environment& environment, RunSettings settings);
    ~Run() override;

    /// The `RecordId::source` for the records of one file, or of data in memory. Any thread may ask.
    int sourceId(int stage, std::string_view file, RecordPlace::Unit unit);
    RecordPlace placeOf(RecordId record) const;
    /// The first `limit` records in it.
    std::vector<RecordPlace> placesOf(const Lineage& lineage, std::size_t limit = 8) const;

    /// Hands each element to `consume`, failed ones too, until that returns false, `limit` elements have come or the
    /// dataset ends. True if it ended. Throws Cancelled, and whatever `consume` throws.
    bool drain(const Dataset& dataset, std::optional<Index> limit, const std::function<bool(Element&)>& consume);
    /// The record budget ran out, so counts are those of a sample.
    bool wasCutShort() const;
    const Observations& observations() const;

    class State;
    State& state() const { return *m_state; }

private:
    std::unique_ptr<State> m_state;
};

Witness witnessOf(const Run& run, const Element& element);
/// The fault, with `element` as its witness unless it has witnesses already.
FaultPtr failureOf(Fault fault, const Run& run, const Element& element);

} // namespace shapescope
