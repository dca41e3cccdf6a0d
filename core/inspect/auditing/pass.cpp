#include "core/inspect/auditing/pass.h"

#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/tensor/composite.h"

#include <algorithm>

namespace shapescope::auditing {
namespace {

/// Where a source without end is cut off, even if a filter lets nothing through.
constexpr Index endlessSourceRecords = 100'000;

/// The lineage of one example, or of the smallest part of the element that holds it.
std::pair<const Lineage*, Index> partHolding(const Lineage& lineage, Index i, Index count) {
    if (!lineage.parts || lineage.parts->empty())
        return {&lineage, count};
    if (!lineage.isBatch)
        return partHolding(lineage.parts->front(), i, count);
    if (count % std::ssize(*lineage.parts) != 0)
        return {&lineage, count};
    const Index each = count / std::ssize(*lineage.parts);
    return partHolding((*lineage.parts)[i / each], i % each, each);
}

Tensor sparseRow(const Sparse& batch, Index row) {
    const Index rank = batch.indices.dim(1);
    const auto startOf = [&](Index wanted) {
        Index low = 0;
        for (Index high = batch.values.size(); low < high;)
            if (const Index middle = (low + high) / 2; batch.indices.integerAt(middle * rank) < wanted)
                low = middle + 1;
            else
                high = middle;
        return low;
    };
    const Index from = startOf(row), to = startOf(row + 1);
    std::vector<Index> indices;
    for (Index i = from * rank; i < to * rank; ++i)
        if (i % rank != 0)
            indices.push_back(batch.indices.integerAt(i));
    return Sparse::make(Tensor::vector(indices).reshaped({to - from, rank - 1}), batch.values.rows(from, to),
                        batch.denseShape.slice(1));
}

} // namespace

ExampleSplitter::ExampleSplitter(const DatasetSpec& type, const Element& element) : m_element(element) {
    const std::vector<Tensor>& components = element.components;
    const Shape shape = outerShape(components[std::max(type.image, 0)]);
    m_axes = std::min(type.batchAxes, shape.rank());
    // A generator yields batches that no stage has made. A clip of frames has one label, and a batch has many.
    const auto startsAlike = [&](const Tensor& other) { return other.rank() > 0 && other.dim(0) == shape[0]; };
    if (m_axes == 0 && shape.rank() == 4 && components.size() > 1 && std::ranges::all_of(components, startsAlike))
        m_axes = 1;
    m_leading = shape.slice(0, m_axes);
    m_count = m_leading.count();
}

void ExampleSplitter::get(Index i, std::vector<Tensor>& components) const {
    components.clear();
    for (const Tensor& all : m_element.components) {
        if (m_axes > 0 && all.rank() >= m_axes && std::equal(m_leading.begin(), m_leading.end(), all.shape().begin())) {
            const Shape shape = all.shape().slice(m_axes);
            components.push_back(all.view(i * shape.count(), shape));
            continue;
        }
        Tensor part = all;
        for (int axis = 0; axis < m_axes; ++axis) {
            const Index row = i / m_leading.count(axis + 1, m_axes) % m_leading[axis];
            if (const auto* ragged = part.object<Ragged>(); ragged && row < ragged->rowCount())
                part = ragged->row(row);
            else if (const auto* sparse = part.object<Sparse>(); sparse && sparse->denseShape.rank() > 0)
                part = sparseRow(*sparse, row);
        }
        // A ragged batch leaves an image ragged, with rows of one length.
        if (const auto* ragged = part.object<Ragged>();
            ragged && ragged->boundingShape().count() == ragged->values.size())
            part = ragged->values.reshaped(ragged->boundingShape());
        components.push_back(std::move(part));
    }
}

RecordId ExampleSplitter::record(Index i) const {
    return partHolding(m_element.lineage, i, m_count).first->record;
}

bool ExampleSplitter::ownsRecord(Index i) const {
    const auto [part, sharing] = partHolding(m_element.lineage, i, m_count);
    return sharing == 1 && part->record.source >= 0;
}

Pass::Pass(const Report& report, int stage, const Course& course, const AuditOptions& options)
    : m_report(report), m_stage(stage), m_isDealtAgain(course.isDealtAgain),
      m_run(environmentOf(planOf(report), options.cancel),
            {.threads = options.threads,
             .observes = false,
             .batchesPastFailures = !course.zipsBatches,
             .recordBudget = course.isEndless ? std::optional(endlessSourceRecords) : std::nullopt,
             .reading =
                 [this](const std::string& path) {
                     const std::scoped_lock lock(m_mutex);
                     m_filesOpened.insert(path);
                 },
             .singlePasses = course.singlePasses,
             .setAside = [this](const Element& failed) { m_fail(failed); }}) {}

bool Pass::read(const std::function<bool(Element&)>& take, const std::function<void(const Element&)>& fail) {
    m_fail = [](const Element&) {};
    try {
        const DatasetPtr dataset = planOf(m_report).dataset(m_stage, m_run);
        if (Chunk first; m_isDealtAgain)
            dataset->iterate(m_run)->pull(first, 1);
        m_fail = fail ? fail : m_fail;
        return m_run.drain(*dataset, {}, [&](Element& element) {
            ++m_position;
            if (!element.failure)
                return take(element);
            m_fail(element);
            return true;
        }) && !m_run.wasCutShort();
    } catch (const Fault& fault) {
        if (fail)
            fail({.failure = std::make_shared<Fault>(fault)});
        return false;
    }
}

} // namespace shapescope::auditing
