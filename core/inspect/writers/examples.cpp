#include "core/base/error.h"
#include "core/inspect/writers/writers.h"
#include "core/ops/composite/ragged.h"

#include <algorithm>

namespace shapescope::writers {
namespace {

/// A sparse tensor whose rows are filled from the front, as those of a VarLenFeature are, is a ragged one.
Tensor withoutGaps(const Sparse& sparse, const std::string& name) {
    const int rank = sparse.denseShape.rank();
    const Index* at = sparse.indices.data<Index>();
    const Shape outer = sparse.denseShape.slice(0, rank - 1);
    std::vector<Index> lengths(outer.count());
    Index previous = 0;
    for (Index i = 0; i < sparse.values.size(); ++i, at += rank) {
        Index row = 0;
        for (int axis = 0; axis < rank - 1; ++axis)
            row = row * outer[axis] + at[axis];
        if (row < previous || row >= outer.count() || at[rank - 1] != lengths[row]++)
            throw Error(code::WriteFailed,
                        "The sparse tensor {} has gaps, so a list of its values would lose their places", name)
                .helping("Make it dense first, with tf.sparse.to_dense");
        previous = row;
    }
    Tensor rows =
        rank == 1 ? sparse.values : composite::groupedRows(composite::splitsFromLengths(lengths), sparse.values);
    for (int axis = rank - 2; axis > 0; --axis)
        rows = composite::groupedRows(composite::evenSplits(outer.count(0, axis), outer[axis]), rows);
    return rows;
}

class ExampleSplitter : public Writer {
public:
    ExampleSplitter(WriterPtr writer, Columns columns, int batchAxes)
        : m_writer(std::move(writer)), m_columns(std::move(columns)), m_batchAxes(batchAxes) {}

    void add(std::span<const Tensor> components) override {
        std::vector<Tensor> plain;
        for (const Tensor& component : components) {
            const auto* sparse = component.object<Sparse>();
            composite::Levels levels(sparse ? withoutGaps(*sparse, m_columns[plain.size()].name) : component);
            levels.values = castTo(levels.values, computedAs(levels.values.dtype()));
            plain.push_back(levels.tensor());
        }
        split(plain, m_batchAxes);
    }
    void commit() override { m_writer->commit(); }
    std::vector<Error> notes() const override { return m_writer->notes(); }

private:
    void split(const std::vector<Tensor>& components, int axes) {
        if (axes == 0)
            return m_writer->add(components);
        const auto rowsOf = [](const Tensor& tensor) {
            return tensor.rank() > 0 || tensor.object<Ragged>() ? composite::rowCount(tensor) : -1;
        };
        const Index count = rowsOf(components[0]);
        for (std::size_t i = 0; i < components.size(); ++i)
            if (count < 0 || rowsOf(components[i]) != count)
                throw Error(code::WriteFailed,
                            "A batch is written example by example, but {} has the shape {} and {} has {}",
                            m_columns[0].name, outerShape(components[0]).text(), m_columns[i].name,
                            outerShape(components[i]).text());
        std::vector<Tensor> rows(components.size());
        for (Index row = 0; row < count; ++row) {
            std::ranges::transform(components, rows.begin(),
                                   [row](const Tensor& whole) { return composite::rowOf(whole, row); });
            split(rows, axes - 1);
        }
    }

    WriterPtr m_writer;
    Columns m_columns;
    int m_batchAxes;
};

/// A function after a batch may have summed its examples up, and then the element is the example.
bool shareFirstAxis(const Columns& columns) {
    return std::ranges::all_of(columns, [&](const Column& column) {
        return column.type.rank() != 0 && column.type.shape[0].compatibleWith(columns[0].type.shape[0]);
    });
}

} // namespace

WriterPtr byExample(WriterMaker make, const std::string& path, Columns columns, int batchAxes) {
    int axes = 0;
    for (; axes < batchAxes && shareFirstAxis(columns); ++axes)
        for (Column& column : columns)
            column.type = composite::rowType(column.type);
    return std::make_unique<ExampleSplitter>(make(path, columns), columns, axes);
}

} // namespace shapescope::writers
