#include "core/engine/chain.h"
#include "core/engine/run_state.h"

// Keeps a chain's jobs under way while the stages after it work on the results of earlier ones. How far it reads ahead
// depends neither on the number of threads nor on their timing.

namespace shapescope {
namespace {

constexpr std::size_t mostJobs = 16;
/// What one job should weigh, so that it stays in the processor's cache.
constexpr std::size_t jobWeight = std::size_t{512} << 10;
constexpr std::size_t flyingWeight = mostJobs * jobWeight;
constexpr std::size_t longestJob = 128;
/// Beyond a few jobs, no more elements are under way than the processor's cache can keep track of.
constexpr std::size_t mostFlying = 1024;
/// Elements lighter than this are not worth a job each.
constexpr std::size_t heavyWeight = std::size_t{32} << 10;

void keepEach(Chain::Job& job) {
    for (std::size_t i = 0; i < job.elements.size(); ++i) {
        const Chain::Job::Outcome outcome = job.process(i);
        Element& element = job.elements[i];
        if (outcome == Chain::Job::Outcome::Failed) {
            job.results.push_back({{}, std::move(element.lineage), std::move(job.failure)});
        } else if (outcome == Chain::Job::Outcome::Kept) {
            element.components.swap(job.values);
            job.results.push_back(std::move(element));
        }
    }
    job.values.clear();
}

class ChainIterator : public Iterator {
public:
    using Work = std::function<void(Chain::Job&)>;

    ChainIterator(std::unique_ptr<Chain> chain, std::size_t groupSize, Work work)
        : m_chain(std::move(chain)), m_groupSize(groupSize), m_work(std::move(work)) {}
    ~ChainIterator() override {
        for (const Flight& flight : m_flights)
            flight.task->abandon();
    }

    bool isOpen() const { return !m_work && !filters(); }
    std::unique_ptr<Chain> release() { return std::move(m_chain); }

    void pull(Chunk& out, std::size_t wanted) override {
        while (m_position == m_ready.size()) {
            launch(wanted);
            if (m_flights.empty())
                return m_chain->finish();
            land();
        }
        for (; wanted > 0 && m_position < m_ready.size(); --wanted)
            out.push_back(std::move(m_ready[m_position++]));
    }

private:
    struct Flight {
        std::unique_ptr<Chain::Job> job;
        std::shared_ptr<Task> task;
        std::size_t length = 0;
    };

    bool filters() const { return !m_work && m_chain->links.back().kind == Chain::Link::Kind::Filter; }

    /// In groups. Jobs start short, so that the first results come at once.
    std::size_t jobLength(std::size_t ahead) const {
        const std::size_t least = m_weight >= heavyWeight ? 1 : m_landedJobs == 0 ? 2 : 8;
        const std::size_t most = std::clamp(jobWeight / m_weight, least, longestJob);
        return std::max<std::size_t>(1, std::clamp(std::min(m_landedCount, ahead) / 4, least, most) / m_groupSize);
    }

    void launch(std::size_t wanted) {
        Run::State& state = m_chain->run().state();
        // A filter cannot tell how many elements it will need.
        const std::size_t guess = !state.stopsEarly ? m_landedCount : filters() ? m_landedCount / 2 : 0;
        const std::size_t ahead = std::max(wanted * m_groupSize, guess);
        while (!m_inputEnded && m_flyingCount + m_groupSize <= ahead &&
               m_flights.size() < std::min(mostJobs, 2 + m_landedJobs) &&
               (m_flights.size() < 4 || m_flyingCount < mostFlying) &&
               (m_flights.size() < (m_sharesOut ? 2 : 3) || m_flyingCount * m_weight < flyingWeight)) {
            const std::size_t count = std::min(jobLength(ahead), (ahead - m_flyingCount) / m_groupSize) * m_groupSize;
            std::unique_ptr<Chain::Job> job = idleJob();
            m_chain->fill(*job, count);
            const std::size_t length = job->elements.size();
            m_inputEnded = length < count;
            if (length == 0)
                return;
            m_weight = std::max(m_weight, weightOf(job->elements[0]));
            auto task = std::make_shared<Task>([this, &job = *job] { m_work ? m_work(job) : keepEach(job); });
            m_flights.push_back({std::move(job), task, length});
            m_flyingCount += length;
            // The first in line is about to be run by this thread.
            if (m_flights.size() > 1)
                state.pool.offer(std::move(task));
        }
    }

    std::unique_ptr<Chain::Job> idleJob() {
        return m_idle ? std::move(m_idle) : std::make_unique<Chain::Job>(*m_chain);
    }

    void land() {
        Task& first = *m_flights.front().task;
        for (auto flight = m_flights.begin(); flight != m_flights.end() && !first.isDone(); ++flight)
            flight->task->tryRun();
        m_chain->run().state().pool.finish(first);
        Flight landed = std::move(m_flights.front());
        m_flights.pop_front();
        Chain::Job& job = *landed.job;
        m_flyingCount -= landed.length;
        m_landedCount += landed.length;
        ++m_landedJobs;
        m_sharesOut = job.wasSharedOut();
        m_chain->settle(job);
        if (job.regroupsFrom)
            regroup(job);
        if (!job.results.empty() && !job.results[0].failure)
            m_weight = std::max(m_weight / 2, weightOf(job.results[0]) / m_groupSize + 1);
        m_ready.swap(job.results);
        m_position = 0;
        m_idle = std::move(landed.job);
    }

    void regroup(Chain::Job& job) {
        for (; !m_flights.empty(); m_flights.pop_back()) {
            m_flights.back().task->abandon();
            m_chain->takeBack(*m_flights.back().job, 0);
        }
        m_chain->takeBack(job, *job.regroupsFrom);
        m_flyingCount = m_landedCount = m_landedJobs = 0;
        m_inputEnded = false;
    }

    std::unique_ptr<Chain> m_chain;
    std::size_t m_groupSize;
    Work m_work;
    std::deque<Flight> m_flights;
    std::unique_ptr<Chain::Job> m_idle;
    Chunk m_ready;
    std::size_t m_position = 0;
    // These count elements of the input.
    std::size_t m_flyingCount = 0;
    std::size_t m_landedCount = 0;
    std::size_t m_landedJobs = 0;
    /// Of one element, going in or coming out, as recent jobs found it.
    std::size_t m_weight = 1;
    /// Each job keeps all threads busy by itself.
    bool m_sharesOut = false;
    bool m_inputEnded = false;
};

/// The chain of an open one; for any other iterator, a chain without links that reads it.
std::unique_ptr<Chain> intoChain(Run& run, IteratorPtr iterator) {
    if (isOpenChain(*iterator))
        return static_cast<ChainIterator&>(*iterator).release();
    return std::make_unique<Chain>(run, std::move(iterator));
}

} // namespace

IteratorPtr linked(Run& run, IteratorPtr input, Chain::Link link) {
    if (run.state().wholeDepth == 0) {
        link.first = run.state().settings.shard.index;
        link.stride = run.state().settings.shard.count;
    }
    std::unique_ptr<Chain> chain = intoChain(run, std::move(input));
    chain->links.push_back(std::move(link));
    return std::make_unique<ChainIterator>(std::move(chain), 1, nullptr);
}

bool isOpenChain(const Iterator& iterator) {
    const auto* chain = dynamic_cast<const ChainIterator*>(&iterator);
    return chain && chain->isOpen();
}

IteratorPtr inGroups(Run& run, IteratorPtr input, std::size_t groupSize, std::function<void(Chain::Job&)> work) {
    // No group can hold this many, and sums of lengths stay far from overflowing.
    groupSize = std::min(groupSize, std::size_t{1} << 40);
    return std::make_unique<ChainIterator>(intoChain(run, std::move(input)), groupSize, std::move(work));
}

} // namespace shapescope
