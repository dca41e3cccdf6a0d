#include "ui/document/examples.h"

#include "core/base/text.h"
#include "core/tensor/composite.h"

#include <algorithm>
#include <cmath>

namespace shapescope::ui {
namespace {

bool means(const TensorType& type, Meaning::Role role) {
    return type.meaning && type.meaning->role == role;
}

/// Higher for a likelier image; 0 for what cannot be one.
int imageScore(const TensorType& type, int batchAxes) {
    const int rank = type.rank() - batchAxes;
    if (type.kind == TensorKind::Sparse || type.kind == TensorKind::Dataset || means(type, Meaning::Role::Label))
        return 0;
    if (type.dtype == DType::String)
        return rank == 0 ? 1 : 0;
    if (!type.shape.hasRank())
        return 3;
    if (rank < 2)
        return 0;
    return means(type, Meaning::Role::Image) ? 5 : rank > 2 ? 4 : 2;
}

int labelScore(const TensorType& type, const std::string& name, int batchAxes, bool isSecondOfPair) {
    const int rank = type.rank() - batchAxes;
    if (!type.isDense() || !isReal(type.dtype) || rank > 1)
        return 0;
    if (means(type, Meaning::Role::Label))
        return 4;
    if (lowered(name).find("label") != std::string::npos)
        return 3;
    return isSecondOfPair ? 2 : 0;
}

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

} // namespace

Roles Roles::of(const DatasetType& type) {
    const std::vector<TensorType>& components = type.element.components;
    const std::vector<std::string> names = type.element.names();
    const Structure& nest = type.element.structure;
    const bool isPair = nest.kind == Structure::Kind::Tuple && nest.items.size() == 2 && nest.items[1].leafCount() == 1;
    Roles roles;
    int bestImage = 0;
    int bestLabel = 0;
    for (int i = 0; i < std::ssize(components); ++i) {
        if (const int score = imageScore(components[i], type.batchAxes); score > bestImage) {
            bestImage = score;
            roles.image = i;
        }
        const bool isSecond = isPair && i + 1 == std::ssize(components);
        if (const int score = labelScore(components[i], names[i], type.batchAxes, isSecond); score > bestLabel) {
            bestLabel = score;
            roles.label = i;
        }
    }
    return roles;
}

Examples::Examples(const DatasetType& type, const Roles& roles, const Element& element)
    : m_element(element), m_roles(roles) {
    if (element.components.empty()) {
        m_roles = {};
        return;
    }
    const Shape shape = outerShape(element.components[std::max(roles.image, 0)]);
    m_axes = std::min(type.batchAxes, shape.rank());
    if (roles.image >= 0)
        m_axes = std::max(m_axes, shape.rank() - 3);
    m_count = shape.count(0, m_axes);
}

Tensor Examples::image(Index i) const {
    if (m_roles.image < 0)
        return {};
    const Tensor& all = m_element.components[m_roles.image];
    if (const auto* ragged = all.object<Ragged>()) {
        if (m_axes != 1)
            return m_axes == 0 ? densified(*ragged) : Tensor();
        const Tensor row = ragged->row(i);
        return row.object<Ragged>() ? densified(*row.object<Ragged>()) : row;
    }
    if (m_axes > all.rank())
        return {};
    const Shape shape = all.shape().slice(m_axes);
    return all.view(i * shape.count(), shape);
}

std::optional<Index> Examples::label(Index i) const {
    if (m_roles.label < 0 || m_count == 0)
        return {};
    const Tensor& labels = m_element.components[m_roles.label];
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

} // namespace shapescope::ui
