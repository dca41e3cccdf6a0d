#include "core/engine/chain.h"

#include "core/engine/run_state.h"

#include <chrono>

namespace shapescope {
namespace {

/// One element in this many is timed, and stands for the others.
constexpr Index timingStride = 61;

// A shuffle or another thread leaves elements outside this core's cache. Asked for ahead, they arrive side by side.

constexpr std::size_t cacheLine = Lookahead::cacheLine;
constexpr std::size_t fetchedTogether = 32;

void fetch(const void* address) {
    __builtin_prefetch(address);
    // Without this GCC drops the calls of a function that only prefetches.
    asm volatile("");
}

/// The bytes of a single string, or else the tensor's own memory.
std::string_view contentsOf(const Tensor& tensor) {
    const bool isText = tensor.dtype() == DType::String && tensor.rank() == 0;
    return isText ? tensor.stringAt() : std::string_view(tensor.data<char>(), tensor.byteSize());
}

/// Asks for what copying or freeing some elements from `first` on touches, one level of pointers after another.
void fetchOwners(std::span<const Element> all, std::size_t first) {
    const auto elements = all.subspan(first, std::min(fetchedTogether, all.size() - first));
    // A block counts its owners just before its data.
    const auto fetchBlock = [](const char* data) {
        fetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(data) - cacheLine / 2));
        fetch(data + cacheLine / 4);
    };
    for (const Element& element : elements) {
        for (const Tensor& component : element.components) {
            fetch(&component);
            fetch(reinterpret_cast<const char*>(&component + 1) - 1);
        }
    }
    for (const Element& element : elements)
        for (const Tensor& component : element.components)
            if (component.data<char>())
                fetchBlock(component.data<char>());
    for (const Element& element : elements)
        for (const Tensor& component : element.components)
            if (component.dtype() == DType::String && component.rank() == 0 && !component.stringAt().empty())
                fetchBlock(component.stringAt().data());
}

} // namespace

Chain::Job::Job(const Chain& chain) : m_chain(chain), m_runners(chain.links.size()), m_tallies(chain.links.size()) {
    for (std::size_t i = 0; i < chain.links.size(); ++i) {
        if (chain.links[i].kind == Link::Kind::Observe)
            continue;
        m_runners[i].emplace(chain.links[i].function.runner());
        m_nodeCount += chain.links[i].function.function->nodes.size();
        if (chain.links[i].kind == Link::Kind::Map)
            m_lastMap = i;
    }
}

Execution Chain::Job::executionOf(const Link& link, std::size_t i) const {
    return {&m_chain.m_run, mixed(mixed(link.pass, 0), link.first + (m_firstIndex + i) * link.stride)};
}

void Chain::Job::lookPast(std::size_t i, std::span<const Tensor> destinations) {
    m_lookahead.restart(m_nodeCount);
    if (i + 1 == elements.size())
        return;
    for (const Tensor& component : elements[i + 1].components)
        m_lookahead.want(contentsOf(component).substr(0, 4 << 10));
    for (const Tensor& destination : destinations)
        m_lookahead.want({destination.data<char>() + destination.byteSize(), destination.byteSize()});
    if (m_nodeCount == 0)
        m_lookahead.step();
}

Chain::Job::Outcome Chain::Job::process(std::size_t i, std::span<const Tensor> destinations) {
    const Element& element = elements[i];
    if (element.failure) {
        failure = element.failure;
        return Outcome::Failed;
    }
    const Run& run = m_chain.m_run;
    run.cancel.check();
    if (i % fetchedTogether == 0)
        fetchOwners(elements, i);
    const Index index = m_firstIndex + static_cast<Index>(i);
    const bool isTimed = index < timingStride || index % timingStride == 0;
    double since = isTimed ? secondsNow() : 0;
    values = element.components;
    lookPast(i, destinations);
    std::size_t at = 0;
    try {
        for (; at < m_runners.size(); ++at) {
            const Link& link = m_chain.links[at];
            if (link.kind == Link::Kind::Map) {
                // The first elements are kept to be shown, and should not keep a whole batch in memory.
                const bool hasDestinations = at == m_lastMap && index >= Tally::keptElements;
                m_runners[at]->run(values, executionOf(link, i),
                                   destinations.first(hasDestinations ? destinations.size() : 0), &m_lookahead);
            } else if (link.kind == Link::Kind::Filter) {
                m_verdict = values;
                m_runners[at]->run(m_verdict, executionOf(link, i), {}, &m_lookahead);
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

Chunk Chain::Job::shareOut(std::size_t from, std::size_t length, const std::function<void(Job&, std::size_t)>& work) {
    struct Tasks : std::vector<std::shared_ptr<Task>> {
        ~Tasks() { std::ranges::for_each(*this, &Task::abandon); }
    };
    std::vector<std::unique_ptr<Job>> parts;
    Tasks tasks;
    for (std::size_t first = from; first < elements.size(); first += length) {
        Job& part = *parts.emplace_back(std::make_unique<Job>(m_chain));
        const auto own = std::span(elements).subspan(first, std::min(length, elements.size() - first));
        part.elements.assign(own.begin(), own.end());
        part.m_firstIndex = m_firstIndex + static_cast<Index>(first);
        tasks.push_back(std::make_shared<Task>([&work, &part, first] { work(part, first); }));
        m_chain.m_run.state().pool.offer(tasks.back());
    }
    std::ranges::for_each(tasks, &Task::tryRun);
    Chunk all;
    for (std::size_t i = 0; i < parts.size() && (all.empty() || !all.back().failure); ++i) {
        tasks[i]->finish();
        std::ranges::move(parts[i]->results, std::back_inserter(all));
        m_parts.push_back(std::move(parts[i]));
    }
    return all;
}

void Chain::fill(Job& job, std::size_t count) {
    for (std::size_t i = 0; i < job.elements.size(); ++i) {
        if (i % fetchedTogether == 0)
            fetchOwners(job.elements, i);
        job.elements[i].components.clear();
    }
    job.elements.clear();
    job.results.clear();
    job.regroupsFrom.reset();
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
    for (const std::unique_ptr<Job>& part : std::exchange(job.m_parts, {}))
        settle(*part);
}

void Chain::takeBack(Job& job, std::size_t from) {
    for (; job.elements.size() > from; job.elements.pop_back(), --m_nextIndex)
        m_returned.push_front(std::move(job.elements.back()));
    std::ranges::fill(job.m_tallies, Tally());
    job.m_parts.clear();
}

void Chain::finish() {
    for (const Link& link : links)
        if (link.observation && !link.observation->passLength && !m_run.wasCutShort())
            link.observation->passLength = link.observed;
}

double secondsNow() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace shapescope
