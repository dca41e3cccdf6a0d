#pragma once

#include "core/engine/pool.h"
#include "core/engine/run.h"

#include <mutex>
#include <tuple>

namespace shapescope {

/// What the engine and the stages keep for the length of a run. Apart from the sources' names, only the thread that
/// pulls touches it.
class Run::State {
public:
    explicit State(RunSettings chosen) : settings(std::move(chosen)), pool(settings.threads) {}

    /// 0 for the first iterator that a stage makes, then 1, and so on. Each epoch has numbers of its own.
    std::uint64_t nextPass(const StepPtr& stage) { return (epoch << 32) + m_passes[{stage, epoch}]++; }
    /// The same, counted apart for each place where the stage occurs among the inputs of the stages after it.
    std::uint64_t nextPassOfBranch(const StepPtr& stage) {
        return (epoch << 32) + m_branchPasses[{stage, epoch, branch}]++;
    }
    /// What an epoch draws then depends on no earlier one, so that a run can be taken up again in any.
    void startEpoch(std::uint64_t number) {
        epoch = number;
        m_passes.clear();
        m_branchPasses.clear();
    }
    /// How many of `wanted` records a stage may still give under the record budget, which counts `perRecord` as one.
    std::size_t allowance(const StepPtr& stage, std::size_t wanted, Index perRecord = 1);
    void spend(const StepPtr& stage, std::size_t records);

    const RunSettings settings;
    Pool pool;
    Observations observations;
    bool wasCutShort = false;
    /// Something may stop reading before its input ends, so that work done ahead could be wasted.
    bool stopsEarly = false;
    /// Above 0 while something is read that every shard needs whole: a dataset that a function made, or a cut stage.
    int wholeDepth = 0;
    /// Which inputs lead from the output to the stage that is being read just now.
    std::uint64_t branch = 0;
    /// 0 while a cache is being filled, which so holds the same elements in whichever epoch that happens.
    std::uint64_t epoch = 0;
    /// The seconds that have been put down to stages so far, which the stages after them leave out of their own.
    double accountedSeconds = 0;
    /// The elements of each `cache` stage that has seen a whole pass.
    std::map<DatasetPtr, std::shared_ptr<const Chunk>> caches;
    /// What the script's generators carry from one pass to the next.
    std::shared_ptr<void> generators;

private:
    friend class Run;

    std::map<std::pair<StepPtr, std::uint64_t>, std::uint64_t> m_passes;
    std::map<std::tuple<StepPtr, std::uint64_t, std::uint64_t>, std::uint64_t> m_branchPasses;
    std::map<StepPtr, Index> m_spent;
    std::mutex m_sourcesMutex;
    std::vector<RecordPlace> m_sources;
    std::map<std::tuple<int, std::string, RecordPlace::Unit>, int> m_sourceIds;
};

} // namespace shapescope
