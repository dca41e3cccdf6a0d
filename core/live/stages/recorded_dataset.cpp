#include "core/engine/run_state.h"
#include "core/engine/wrappers.h"
#include "core/live/recorded_stages.h"

#include <algorithm>

namespace shapescope::live {
namespace {

/// Goes through the elements of one draw that a stage shows.
class StageReplay {
public:
    StageReplay(const RecordedStages& all, int stage, int draw) : m_all(all), m_stage(all.stage(stage)), m_draw(draw) {}

    int stage() const { return m_stage.number; }

    /// Null at the end.
    const RecordedElement* peek() {
        const auto isGiven = [&](const RecordedElement& element) {
            return element.draw == m_draw && (element.failure || m_stage.shows(element));
        };
        while (m_position < m_stage.elements.size() && !isGiven(m_stage.elements[m_position]))
            ++m_position;
        return m_position < m_stage.elements.size() ? &m_stage.elements[m_position] : nullptr;
    }

    /// The one that `peek` gave.
    Element take(Run& run) {
        const RecordedElement& recorded = m_stage.elements[m_position++];
        Element element{.failure = recorded.failure};
        for (const Leaf& leaf : recorded.nest.leaves)
            element.components.push_back(leaf.tensor());
        if (!recorded.batch) {
            element.lineage = lineageOf(recorded.records.front()->id, run);
            return element;
        }
        std::vector<Lineage> parts;
        for (const Id record : recorded.batch->records)
            if (recorded.failure || !m_all.recordFailures.contains(record))
                parts.push_back(lineageOf(record, run));
        element.lineage = {.parts = std::make_shared<const std::vector<Lineage>>(std::move(parts)),
                           .isBatch = m_stage.type && m_stage.type->batchAxes > 0};
        return element;
    }

private:
    Lineage lineageOf(Id record, Run& run) const {
        const auto found = m_all.places.find(record);
        if (found == m_all.places.end())
            return {};
        const RecordPlace& place = found->second;
        return {{run.sourceId(place.stage, place.file, place.unit), place.index}};
    }

    const RecordedStages& m_all;
    const RecordedStage& m_stage;
    int m_draw;
    std::size_t m_position = 0;
};

class ReplayIterator : public Iterator {
public:
    ReplayIterator(Run& run, RecordedStagesPtr all, int stage, int draw)
        : m_run(run), m_all(std::move(all)), m_own(*m_all, stage, draw) {
        std::vector<bool> isRead(stage + 1);
        for (int number = stage; number > 0 && run.state().settings.tap; --number)
            if (number == stage || isRead[number])
                for (const int input : m_all->stage(number).inputs)
                    isRead[input] = true;
        for (int number = 1; number < stage; ++number)
            if (isRead[number])
                m_earlier.emplace_back(*m_all, number, draw);
    }

    void pull(Chunk& out, std::size_t) override {
        const RecordedElement* next = m_own.peek();
        for (StageReplay& earlier : m_earlier) {
            while (earlier.peek() && (!next || earlier.peek()->order <= next->order)) {
                m_run.cancel.check();
                const Element element = earlier.take(m_run);
                m_run.state().settings.tap(earlier.stage(), {&element, 1});
            }
        }
        if (next)
            out.push_back(m_own.take(m_run));
        else if (!m_all->stage(m_own.stage()).isWhole)
            m_run.state().wasCutShort = true;
    }

private:
    Run& m_run;
    RecordedStagesPtr m_all;
    StageReplay m_own;
    std::vector<StageReplay> m_earlier;
};

class ReplayDataset : public Dataset {
public:
    ReplayDataset(RecordedStagesPtr all, int stage) : m_all(std::move(all)), m_stage(stage) {}

    IteratorPtr iterate(Run& run) const override {
        const auto draw = static_cast<int>(run.state().nextPass(m_all->stage(m_stage).step));
        IteratorPtr elements = std::make_unique<ReplayIterator>(run, m_all, m_stage, draw);
        if (const Shard& shard = run.state().settings.shard; shard.count > 1)
            elements = strided(run, std::move(elements), shard.index, shard.count);
        return observed(run, std::move(elements), m_stage);
    }

private:
    RecordedStagesPtr m_all;
    int m_stage;
};

} // namespace

DatasetPtr datasetOf(RecordedStagesPtr stages, int stage) {
    return std::make_shared<const ReplayDataset>(std::move(stages), stage);
}

} // namespace shapescope::live
