#include "core/engine/columns.h"

#include "core/engine/cursor.h"
#include "core/engine/run.h"

namespace shapescope {
namespace {

class RowIterator : public ElementIterator, public ColumnSource {
public:
    RowIterator(Run& run, std::vector<Tensor> components, std::function<Lineage(Index)> lineageOf)
        : ElementIterator(run, nullptr), m_components(std::move(components)), m_lineageOf(std::move(lineageOf)) {}

    Columns pullColumns(Index wanted) override {
        Columns columns;
        const Index end = m_next + std::min(wanted, m_components[0].dim(0) - m_next);
        for (const Tensor& component : m_components)
            columns.components.push_back(component.rows(m_next, end));
        columns.lineages.reserve(end - m_next);
        while (m_next < end)
            columns.lineages.push_back(m_lineageOf(m_next++));
        return columns;
    }

private:
    bool next(Element& element) override {
        if (m_next == m_components[0].dim(0))
            return false;
        element.components.reserve(m_components.size());
        for (const Tensor& component : m_components)
            element.components.push_back(component.row(m_next));
        element.lineage = m_lineageOf(m_next++);
        return true;
    }

    std::vector<Tensor> m_components;
    std::function<Lineage(Index)> m_lineageOf;
    Index m_next = 0;
};

class ColumnBatchIterator : public ElementIterator {
public:
    ColumnBatchIterator(Run& run, StepPtr step, IteratorPtr input, Index size, bool dropsRemainder)
        : ElementIterator(run, std::move(step)), m_input(std::move(input)), m_source(*columnsOf(*m_input)),
          m_size(size), m_dropsRemainder(dropsRemainder) {}

private:
    bool next(Element& batch) override {
        std::vector<Columns> pieces;
        Index count = 0;
        for (; count < m_size; count += pieces.back().count()) {
            run().cancel.check();
            Columns piece = m_source.pullColumns(m_size - count);
            if (piece.count() == 0) {
                Chunk single;
                m_input->pull(single, 1);
                if (single.empty())
                    break;
                if (single[0].failure) {
                    batch = std::move(single[0]);
                    return true;
                }
                piece = {std::move(single[0].components), {single[0].lineage}};
                for (Tensor& component : piece.components)
                    component.reshape(component.shape().inserted(0, 1));
            }
            pieces.push_back(std::move(piece));
        }
        if (count == 0 || (count < m_size && m_dropsRemainder))
            return false;
        join(pieces, batch);
        return true;
    }

    static void join(std::vector<Columns>& pieces, Element& batch) {
        std::vector<Lineage> lineages = std::move(pieces[0].lineages);
        for (const Columns& piece : std::span(pieces).subspan(1))
            lineages.insert(lineages.end(), piece.lineages.begin(), piece.lineages.end());
        batch.lineage = joinedLineage(std::move(lineages), true);
        batch.components = std::move(pieces[0].components);
        for (std::size_t i = 0; pieces.size() > 1 && i < batch.components.size(); ++i) {
            std::vector parts{batch.components[i]};
            for (const Columns& piece : std::span(pieces).subspan(1))
                parts.push_back(piece.components[i]);
            batch.components[i] = concatenated(parts);
        }
    }

    IteratorPtr m_input;
    ColumnSource& m_source;
    Index m_size;
    bool m_dropsRemainder;
};

} // namespace

ColumnSource* columnsOf(Iterator& iterator) {
    auto* source = dynamic_cast<ColumnSource*>(&iterator);
    return source && source->hasColumns() ? source : nullptr;
}

IteratorPtr overRows(Run& run, std::vector<Tensor> components, std::function<Lineage(Index row)> lineageOf) {
    return std::make_unique<RowIterator>(run, std::move(components), std::move(lineageOf));
}

IteratorPtr batchedColumns(Run& run, StepPtr step, IteratorPtr input, Index size, bool dropsRemainder) {
    return std::make_unique<ColumnBatchIterator>(run, std::move(step), std::move(input), size, dropsRemainder);
}

} // namespace shapescope
