#pragma once

#include "core/engine/tally.h"
#include "core/graph/function.h"

#include <deque>

namespace shapescope {

/// A traced function with the values that it captured.
struct BoundFunction {
    FunctionPtr function;
    std::vector<Tensor> captures;

    Runner runner() const { return {function, captures}; }
};

/// Stages that treat each element on its own, run together: an element passes all of them on one thread, while it is
/// in the processor's cache. Elements are handed out in jobs, whose sizes never depend on the number of threads.
class Chain {
public:
    struct Link {
        enum class Kind { Map, Filter, Observe };

        Kind kind = Kind::Map;
        /// Of a filter: gives one bool.
        BoundFunction function;
        std::uint64_t pass = 0;
        /// Of Observe.
        StageObservation* observation = nullptr;
        Index observed = 0;
        /// In a shard, element i of the input is element `first + i * stride` of the whole run, and draws as that does.
        Index first = 0;
        Index stride = 1;
    };

    /// Consecutive elements of the input, for one thread to work on.
    class Job {
    public:
        enum class Outcome { Kept, Dropped, Failed };

        explicit Job(const Chain& chain);

        /// Leaves what becomes of `elements[i]` in `values`, or in `failure`. The element itself stays as it is.
        /// The last map may write its results into `destinations`, as in Runner::run. Those of the next element follow
        /// them.
        Outcome process(std::size_t i, std::span<const Tensor> destinations = {});
        /// What `elements[i]` is after the first `linkCount` links, which it is known to pass. Nothing observes this.
        Element replay(std::size_t i, std::size_t linkCount);
        Element replay(std::size_t i) { return replay(i, m_runners.size()); }

        /// Calls `work(part, first)` on any threads, for jobs that each hold `length` of the elements, from `first` on.
        /// Those before `from` have been processed. `work` stops at a failure, and gives it as its last result. Gives
        /// the results of all parts, up to the first failure.
        Chunk shareOut(std::size_t from, std::size_t length, const std::function<void(Job&, std::size_t)>& work);
        bool wasSharedOut() const { return !m_parts.empty(); }

        Chunk elements;
        std::vector<Tensor> values;
        FaultPtr failure;
        /// What the job gives.
        Chunk results;
        /// Set by work that stops inside a group: the next group starts with this element.
        std::optional<std::size_t> regroupsFrom;

    private:
        friend class Chain;
        Execution executionOf(const Link& link, std::size_t i) const;
        void lookPast(std::size_t i, std::span<const Tensor> destinations);

        const Chain& m_chain;
        Index m_firstIndex = 0;
        std::size_t m_lastMap = 0;
        std::size_t m_nodeCount = 0;
        Lookahead m_lookahead;
        /// One of each for every link.
        std::vector<std::optional<Runner>> m_runners;
        std::vector<Tally> m_tallies;
        std::vector<Tensor> m_verdict;
        /// What they observed follows what this job did.
        std::vector<std::unique_ptr<Job>> m_parts;
    };

    Chain(Run& run, IteratorPtr input) : m_run(run), m_input(std::move(input)) {}

    Run& run() const { return m_run; }
    /// Links are added before the first job is filled.
    std::vector<Link> links;

    /// Gives the job the next `count` elements, or as many as there are.
    void fill(Job& job, std::size_t count);
    /// Adds what the job observed to the run's observations. Jobs are settled in order.
    void settle(Job& job);
    /// Takes back `job.elements` from `from` on, to hand them out again, and forgets what the job observed since it was
    /// last settled. Jobs are taken back last first.
    void takeBack(Job& job, std::size_t from);
    /// Every element has been handed out and settled.
    void finish();

private:
    Run& m_run;
    IteratorPtr m_input;
    std::deque<Element> m_returned;
    Index m_nextIndex = 0;
};

/// The elements of `input` after `link`. Where `input` is itself a chain of maps, the link joins it.
IteratorPtr linked(Run& run, IteratorPtr input, Chain::Link link);
/// A chain of maps that has not started, so that more can join it.
bool isOpenChain(const Iterator& iterator);
/// Gives a result for every `groupSize` elements of `input`. `work` makes those of one job, on any thread, and so takes
/// over the maps at the end of `input`. Only the last job holds a group that is not whole.
IteratorPtr inGroups(Run& run, IteratorPtr input, std::size_t groupSize, std::function<void(Chain::Job&)> work);

/// For timing stages.
double secondsNow();

} // namespace shapescope
