#include "core/engine/chain.h"

#include "core/engine/run_state.h"

#include <chrono>

namespace shapescope {
namespace {

/// One element in this many is timed, and stands for the others.
constexpr Index timingStride = 61;

class ChainIterator : public Iterator {
public:
    explicit ChainIterator(std::unique_ptr<Chain> chain) : m_chain(std::move(chain)) {}

    bool filters() const { return m_chain->links.back().kind == Chain::Link::Kind::Filter; }
    std::unique_ptr<Chain> release() { return std::move(m_chain); }

    void pull(Chunk& out, std::size_t wanted) override {
        while (m_position == m_ready.size() && !m_ended) {
            m_ready.clear();
            m_position = 0;
            // Only a filter reads ahead: it cannot tell how many elements it will need.
            const std::size_t ahead = filters() ? m_readCount / 2 : 0;
            computeRound(std::min({std::max(wanted, ahead), m_roundLength, chunkLength}));
        }
        for (; wanted > 0 && m_position < m_ready.size(); --wanted)
            out.push_back(std::move(m_ready[m_position++]));
    }

private:
    static constexpr std::size_t jobsPerRound = 16;
    /// Elements lighter than this are not worth a job each.
    static constexpr std::size_t heavyWeight = std::size_t{32} << 10;

    static void work(Chain::Job& job) {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < job.elements.size(); ++i) {
            const Chain::Job::Outcome outcome = job.process(i);
            if (outcome == Chain::Job::Outcome::Dropped)
                continue;
            Element& result = job.elements[kept++];
            if (outcome == Chain::Job::Outcome::Failed)
                job.values.clear();
            result.components.swap(job.values);
            result.failure = std::move(job.failure);
            if (&result != &job.elements[i])
                result.lineage = std::move(job.elements[i].lineage);
        }
        job.values.clear();
        job.elements.resize(kept);
    }

    void computeRound(std::size_t length) {
        const std::size_t least = m_weight >= heavyWeight ? 1 : 16;
        const std::size_t jobLength = std::max(least, length / jobsPerRound);
        std::size_t used = 0;
        std::size_t inputWeight = 0;
        const auto produce = [&](const Pool::Spawn& spawn) {
            for (std::size_t left = length; left > 0 && !m_ended && inputWeight < 4 * chunkWeight; ++used) {
                Chain::Job& job = used < m_jobs.size() ? m_jobs[used] : m_jobs.emplace_back(*m_chain);
                const std::size_t count = std::min(jobLength, left);
                m_chain->fill(job, count);
                m_ended = job.elements.size() < count;
                left -= count;
                m_readCount += job.elements.size();
                if (!job.elements.empty())
                    inputWeight += count * weightOf(job.elements[0].components);
                if (m_ended || left == 0)
                    work(job);
                else
                    spawn([&job] { work(job); });
            }
        };
        if (length <= jobLength)
            produce({});
        else
            m_chain->run().state().pool.overlap(produce);
        collect(used, inputWeight / length);
    }

    void collect(std::size_t jobCount, std::size_t inputWeight) {
        m_weight = std::max<std::size_t>(inputWeight, 1);
        for (std::size_t i = 0; i < jobCount; ++i) {
            Chain::Job& job = m_jobs[i];
            m_chain->settle(job);
            if (!job.elements.empty())
                m_weight = std::max(m_weight, weightOf(job.elements[0].components));
            std::ranges::move(job.elements, std::back_inserter(m_ready));
        }
        m_roundLength = std::clamp<std::size_t>(chunkWeight / m_weight, 4, 4 * m_roundLength);
        if (m_ended)
            m_chain->finish();
    }

    std::unique_ptr<Chain> m_chain;
    std::deque<Chain::Job> m_jobs;
    Chunk m_ready;
    std::size_t m_position = 0;
    std::size_t m_readCount = 0;
    /// Of one element, as the last round found it.
    std::size_t m_weight = 0;
    std::size_t m_roundLength = 4;
    bool m_ended = false;
};

} // namespace

Chain::Job::Job(const Chain& chain) : m_chain(chain), m_runners(chain.links.size()), m_tallies(chain.links.size()) {
    for (std::size_t i = 0; i < chain.links.size(); ++i)
        if (chain.links[i].kind != Link::Kind::Observe)
            m_runners[i].emplace(chain.links[i].function.runner());
}

Execution Chain::Job::executionOf(const Link& link, std::size_t i) const {
    return {&m_chain.m_run, mixed(mixed(link.pass, 0), m_firstIndex + i)};
}

Chain::Job::Outcome Chain::Job::process(std::size_t i) {
    const Element& element = elements[i];
    if (element.failure) {
        failure = element.failure;
        return Outcome::Failed;
    }
    const Run& run = m_chain.m_run;
    run.cancel.check();
    const Index index = m_firstIndex + static_cast<Index>(i);
    const bool isTimed = index < timingStride || index % timingStride == 0;
    double since = isTimed ? secondsNow() : 0;
    values = element.components;
    std::size_t at = 0;
    try {
        for (; at < m_runners.size(); ++at) {
            const Link& link = m_chain.links[at];
            if (link.kind == Link::Kind::Map) {
                m_runners[at]->run(values, executionOf(link, i));
            } else if (link.kind == Link::Kind::Filter) {
                m_verdict = values;
                m_runners[at]->run(m_verdict, executionOf(link, i));
                if (!*m_verdict[0].data<bool>())
                    return Outcome::Dropped;
            } else {
                if (isTimed)
                    m_tallies[at].seconds += (secondsNow() - since) * (index < timingStride ? 1 : timingStride);
                m_tallies[at].see(run, values, element.lineage, index);
                since = isTimed ? secondsNow() : 0;
            }
        }
    } catch (const Fault& fault) {
        failure = failureOf(fault, run, replay(i, at));
        return Outcome::Failed;
    }
    return Outcome::Kept;
}

Element Chain::Job::replay(std::size_t i, std::size_t linkCount) {
    Element element = elements[i];
    for (std::size_t at = 0; at < linkCount; ++at)
        if (m_chain.links[at].kind == Link::Kind::Map)
            m_runners[at]->run(element.components, executionOf(m_chain.links[at], i));
    return element;
}

void Chain::fill(Job& job, std::size_t count) {
    job.elements.clear();
    for (; job.elements.size() < count && !m_returned.empty(); m_returned.pop_front())
        job.elements.push_back(std::move(m_returned.front()));
    while (job.elements.size() < count) {
        const std::size_t before = job.elements.size();
        m_input->pull(job.elements, std::min(count - before, chunkLength));
        if (job.elements.size() == before)
            break;
    }
    job.m_firstIndex = m_nextIndex;
    m_nextIndex += std::ssize(job.elements);
}

void Chain::settle(Job& job) {
    for (std::size_t i = 0; i < links.size(); ++i) {
        if (!links[i].observation)
            continue;
        Run::State& state = m_run.state();
        job.m_tallies[i].seconds /= state.pool.threads();
        state.accountedSeconds += job.m_tallies[i].seconds;
        links[i].observed += job.m_tallies[i].addTo(*links[i].observation);
    }
}

void Chain::takeBack(Job& job, std::size_t from) {
    for (; job.elements.size() > from; job.elements.pop_back(), --m_nextIndex)
        m_returned.push_front(std::move(job.elements.back()));
    std::ranges::fill(job.m_tallies, Tally());
}

void Chain::finish() {
    for (const Link& link : links)
        if (link.observation && !link.observation->passLength && !m_run.wasCutShort())
            link.observation->passLength = link.observed;
}

IteratorPtr linked(Run& run, IteratorPtr input, Chain::Link link) {
    std::unique_ptr<Chain> chain = intoChain(run, std::move(input));
    chain->links.push_back(std::move(link));
    return std::make_unique<ChainIterator>(std::move(chain));
}

bool isOpenChain(const Iterator& iterator) {
    const auto* chain = dynamic_cast<const ChainIterator*>(&iterator);
    return chain && !chain->filters();
}

std::unique_ptr<Chain> intoChain(Run& run, IteratorPtr iterator) {
    if (isOpenChain(*iterator))
        return static_cast<ChainIterator&>(*iterator).release();
    return std::make_unique<Chain>(run, std::move(iterator));
}

double secondsNow() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace shapescope
