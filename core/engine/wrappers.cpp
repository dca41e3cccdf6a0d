#include "core/engine/wrappers.h"

#include "core/engine/chain.h"
#include "core/engine/cursor.h"
#include "core/engine/run_state.h"

namespace shapescope {
namespace {

class ObservedIterator : public Iterator, public ColumnSource {
public:
    ObservedIterator(Run& run, IteratorPtr input, int stage, StageObservation* observation)
        : m_run(run), m_input(std::move(input)), m_columns(columnsOf(*m_input)), m_stage(stage),
          m_observation(observation), m_earlier(observation ? observation->elements : 0) {}

    void pull(Chunk& out, std::size_t wanted) override {
        const std::size_t before = out.size();
        timed([&] { m_input->pull(out, wanted); },
              [&] {
                  const auto fresh = std::span(out).subspan(before);
                  if (m_observation)
                      observe(fresh);
                  if (const auto& tap = m_run.state().settings.tap; tap && !fresh.empty())
                      tap(m_stage, fresh);
              });
    }

    bool hasColumns() const override { return m_columns && !m_run.state().settings.tap; }

    Columns pullColumns(Index wanted) override {
        Columns columns;
        timed([&] { columns = m_columns->pullColumns(wanted); },
              [&] {
                  m_tally.see(m_run, columns, m_earlier + m_count);
                  m_count += m_tally.addTo(*m_observation);
              });
        return columns;
    }

private:
    /// The time of `read` is this stage's, as far as it is no earlier one's. That of `look` is no stage's.
    template <typename Read, typename Look>
    void timed(Read read, Look look) {
        Run::State& state = m_run.state();
        const double start = secondsNow() - state.accountedSeconds;
        read();
        m_tally.seconds = std::max(0.0, secondsNow() - state.accountedSeconds - start);
        look();
        state.accountedSeconds = std::max(state.accountedSeconds, secondsNow() - start);
    }

    void observe(std::span<const Element> elements) {
        for (const Element& element : elements)
            if (!element.failure)
                m_tally.see(m_run, element.components, element.lineage, m_earlier + m_count++);
        m_tally.addTo(*m_observation);
        if (elements.empty() && !m_observation->passLength && !m_run.wasCutShort())
            m_observation->passLength = m_count;
    }

    Run& m_run;
    IteratorPtr m_input;
    ColumnSource* m_columns;
    int m_stage;
    StageObservation* m_observation;
    /// The elements of earlier passes, so that many short passes are sampled as one long one is.
    Index m_earlier;
    Tally m_tally;
    Index m_count = 0;
};

class BudgetedIterator : public Iterator {
public:
    BudgetedIterator(Run::State& state, IteratorPtr input, StepPtr source, Index perRecord)
        : m_state(state), m_input(std::move(input)), m_source(std::move(source)), m_perRecord(perRecord) {}

    void pull(Chunk& out, std::size_t wanted) override {
        if (const std::size_t allowed = m_state.allowance(m_source, wanted, m_perRecord); allowed > 0) {
            const std::size_t before = out.size();
            m_input->pull(out, allowed);
            m_state.spend(m_source, out.size() - before);
        } else if (!m_state.wasCutShort) {
            // A source that ends just as its budget does was not cut short.
            Chunk beyond;
            m_input->pull(beyond, 1);
            m_state.wasCutShort |= !beyond.empty();
        }
    }

private:
    Run::State& m_state;
    IteratorPtr m_input;
    StepPtr m_source;
    Index m_perRecord;
};

class BranchIterator : public Iterator {
public:
    BranchIterator(Run& run, const Dataset& input, std::size_t position)
        : m_state(run.state()), m_branch(mixed(m_state.branch, position)) {
        const std::uint64_t outer = std::exchange(m_state.branch, m_branch);
        m_input = input.iterate(run);
        m_state.branch = outer;
    }

    void pull(Chunk& out, std::size_t wanted) override {
        // Only Cancelled is thrown in between, and that ends the run.
        const std::uint64_t outer = std::exchange(m_state.branch, m_branch);
        m_input->pull(out, wanted);
        m_state.branch = outer;
    }

private:
    Run::State& m_state;
    std::uint64_t m_branch;
    IteratorPtr m_input;
};

class StridedIterator : public Iterator {
public:
    enum class Failures { Pass, AreCounted };

    StridedIterator(Run& run, IteratorPtr input, Index first, Index stride, Failures failures)
        : m_run(run), m_input(std::move(input)), m_skips(first), m_stride(stride), m_failures(failures) {}

    void pull(Chunk& out, std::size_t wanted) override {
        const auto most = static_cast<Index>(chunkLength);
        Element element;
        for (std::size_t weight = 0; wanted > 0 && weight < chunkWeight;) {
            const Index between = (static_cast<Index>(wanted) - 1) * std::min(m_stride, most);
            if (!m_input.next(element, std::min(m_skips, most) + 1 + between))
                return;
            m_run.cancel.check();
            const bool isCounted = !element.failure || m_failures == Failures::AreCounted;
            if (isCounted && m_skips-- > 0)
                continue;
            m_skips = isCounted ? m_stride - 1 : m_skips;
            weight += weightOf(element.components);
            out.push_back(std::move(element));
            --wanted;
        }
    }

private:
    Run& m_run;
    Cursor m_input;
    Index m_skips;
    Index m_stride;
    Failures m_failures;
};

/// A pass that is the same in every shard. Only Cancelled is thrown while the depth is raised, and that ends the run.
class WholeIterator : public Iterator {
public:
    WholeIterator(Run& run, const Dataset& dataset) : m_state(run.state()) {
        ++m_state.wholeDepth;
        m_input = dataset.iterate(run);
        --m_state.wholeDepth;
    }

    void pull(Chunk& out, std::size_t wanted) override {
        ++m_state.wholeDepth;
        m_input->pull(out, wanted);
        --m_state.wholeDepth;
    }

private:
    Run::State& m_state;
    IteratorPtr m_input;
};

} // namespace

IteratorPtr observed(Run& run, IteratorPtr input, int stage) {
    const RunSettings& settings = run.state().settings;
    StageObservation* observation = settings.observes ? &run.state().observations[stage] : nullptr;
    if (observation)
        ++observation->passes;
    else if (!settings.tap)
        return input;
    if (!settings.tap && isOpenChain(*input))
        return linked(run, std::move(input), {.kind = Chain::Link::Kind::Observe, .observation = observation});
    return std::make_unique<ObservedIterator>(run, std::move(input), stage, observation);
}

IteratorPtr budgeted(Run& run, IteratorPtr input, StepPtr source, Index perRecord) {
    if (!run.state().settings.recordBudget)
        return input;
    return std::make_unique<BudgetedIterator>(run.state(), std::move(input), std::move(source), perRecord);
}

IteratorPtr asBranch(Run& run, const Dataset& input, std::size_t position) {
    return std::make_unique<BranchIterator>(run, input, position);
}

IteratorPtr sharded(Run& run, const Dataset& dataset, int stage) {
    const Shard& shard = run.state().settings.shard;
    if (shard.count == 1 || run.state().wholeDepth > 0 || std::ranges::count(run.state().settings.cuts, stage) == 0)
        return dataset.iterate(run);
    return std::make_unique<StridedIterator>(run, std::make_unique<WholeIterator>(run, dataset), shard.index,
                                             shard.count, StridedIterator::Failures::AreCounted);
}

IteratorPtr strided(Run& run, IteratorPtr input, Index first, Index stride) {
    if (stride == 1)
        return input;
    return std::make_unique<StridedIterator>(run, std::move(input), first, stride, StridedIterator::Failures::Pass);
}

} // namespace shapescope
