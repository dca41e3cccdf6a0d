#include "core/inspect/examples.h"

#include "core/tensor/composite.h"

#include <algorithm>
#include <cmath>

namespace shapescope {
namespace {

RecordId recordIn(const Lineage& lineage, Index i, Index count) {
    if (!lineage.parts || lineage.parts->empty())
        return lineage.record;
    if (!lineage.isBatch)
        return recordIn(lineage.parts->front(), i, count);
    const Index each = std::max<Index>(1, count / std::ssize(*lineage.parts));
    return recordIn((*lineage.parts)[std::min(i / each, std::ssize(*lineage.parts) - 1)], i % each, each);
}

/// A ragged image whose rows all have one length, as ragged_batch leaves it.
Tensor densified(const Ragged& ragged) {
    const Shape shape = ragged.boundingShape();
    return shape.count() == ragged.values.size() ? ragged.values.reshaped(shape) : Tensor();
}

/// The values in one row of a sparse matrix, whose indices are in order. For row -1, all.
Tensor storedIn(const Sparse& sparse, Index row) {
    Index begin = 0;
    Index end = 0;
    for (Index k = 0; row >= 0 && k < sparse.values.size(); ++k) {
        begin += sparse.indices.integerAt(2 * k) < row;
        end += sparse.indices.integerAt(2 * k) <= row;
    }
    return row < 0 ? sparse.values : sparse.values.rows(begin, end);
}

} // namespace

Examples::Examples(const DatasetSpec& type, const Element& element) : m_element(element) {
    if (element.components.empty())
        return;
    m_image = type.image;
    m_label = type.label;
    const Shape shape = outerShape(element.components[std::max(m_image, 0)]);
    m_axes = std::min(type.batchAxes, shape.rank());
    if (m_image >= 0)
        m_axes = std::max(m_axes, shape.rank() - 3);
    m_count = shape.count(0, m_axes);
}

Tensor Examples::part(int component, Index i) const {
    const Tensor& all = m_element.components[component];
    if (const auto* ragged = all.object<Ragged>()) {
        if (m_axes != 1 || ragged->rowCount() != m_count)
            return m_axes == 0 ? densified(*ragged) : Tensor();
        const Tensor row = ragged->row(i);
        return row.object<Ragged>() ? densified(*row.object<Ragged>()) : row;
    }
    if (const auto* sparse = all.object<Sparse>())
        return sparse->denseShape.rank() == m_axes + 1 && m_axes <= 1 ? storedIn(*sparse, m_axes == 0 ? -1 : i)
                                                                      : Tensor();
    if (m_axes > all.rank() || all.dtype() == DType::Variant || all.shape().count(0, m_axes) != m_count)
        return {};
    const Shape shape = all.shape().slice(m_axes);
    return all.view(i * shape.count(), shape);
}

std::optional<Index> Examples::label(Index i) const {
    if (m_label < 0 || m_count == 0)
        return {};
    const Tensor& labels = m_element.components[m_label];
    const Index width = labels.size() / m_count;
    if (width == 0 || width * m_count != labels.size() || !isReal(labels.dtype()))
        return {};
    if (width == 1) {
        const double value = labels.realAt(i);
        return value == std::floor(value) && std::abs(value) < 1e15 ? std::optional(static_cast<Index>(value))
                                                                    : std::nullopt;
    }
    Index hottest = 0;
    double most = 0;
    double sum = 0;
    for (Index k = 0; k < width; ++k) {
        const double value = labels.realAt(i * width + k);
        sum += std::abs(value);
        if (value > most) {
            most = value;
            hottest = k;
        }
    }
    return std::abs(sum - 1) < 1e-3 && most > 0.5 ? std::optional(hottest) : std::nullopt;
}

RecordId Examples::record(Index i) const {
    return recordIn(m_element.lineage, i, m_count);
}

} // namespace shapescope
