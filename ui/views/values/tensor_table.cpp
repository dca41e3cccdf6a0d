#include "ui/views/values/tensor_table.h"

#include "core/inspect/display_image.h"
#include "core/tensor/composite.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QComboBox>
#include <QHeaderView>
#include <QSpinBox>
#include <QTableView>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace shapescope::ui {
namespace {

constexpr Index mostSections = 200'000;

/// The height and width of images; else the last two axes.
Slice usualSlice(const Shape& shape) {
    const int rank = shape.rank();
    const auto layout = rank >= 3 ? ImageLayout::of(shape.slice(rank - 3)) : std::nullopt;
    const int rows = std::max(rank - (layout && !layout->channelsFirst ? 3 : 2), std::min(rank - 1, 0));
    return {rows, rank >= 2 ? rows + 1 : -1, Shape(std::vector<Index>(rank))};
}

} // namespace

class TensorTable::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void show(const Tensor& tensor, const Slice& slice, const ClassNames& names) {
        beginResetModel();
        m_tensor = tensor;
        m_shape = outerShape(tensor);
        m_slice = slice;
        m_names = names;
        m_stored.clear();
        if (const auto* sparse = tensor.object<Sparse>())
            for (Index i = 0; i < sparse->values.size(); ++i)
                m_stored.emplace(Shape(sparse->indices.row(i).values<Index>()), i);
        endResetModel();
    }

    void showSlice(const Slice& slice) {
        beginResetModel();
        m_slice = slice;
        endResetModel();
    }

    int rowCount(const QModelIndex& = {}) const override { return sectionsOf(m_slice.rowAxis); }
    int columnCount(const QModelIndex& = {}) const override { return sectionsOf(m_slice.columnAxis); }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        const int axis = orientation == Qt::Vertical ? m_slice.rowAxis : m_slice.columnAxis;
        return role != Qt::DisplayRole ? QVariant() : axis >= 0 ? QString::number(section) : QString();
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        const Tensor& values = storedValues(m_tensor);
        const std::optional<Index> i = positionOf(cell);
        switch (role) {
        case Qt::DisplayRole: return i ? textOf(values, *i).left(400) : m_tensor.object<Sparse>() ? "·" : "";
        case Qt::ToolTipRole: return i ? plainHtml(qs(itemText(values, *i)).left(2000)) : QVariant();
        case Qt::BackgroundRole: return i ? QVariant() : colours().canvas;
        case Qt::ForegroundRole:
            return i && isFloating(values.dtype()) && !std::isfinite(values.realAt(*i)) ? colours().error : QVariant();
        case Qt::TextAlignmentRole:
            return static_cast<int>(Qt::AlignVCenter |
                                    (isReal(values.dtype()) && !m_names ? Qt::AlignRight : Qt::AlignLeft));
        default: return {};
        }
    }

private:
    int sectionsOf(int axis) const {
        return m_shape.count() == 0 ? 0 : axis < 0 ? 1 : static_cast<int>(std::min(m_shape[axis], mostSections));
    }

    QString textOf(const Tensor& values, Index i) const {
        if (isFloating(values.dtype()))
            return QString::number(values.realAt(i), 'g', 6);
        return m_names && isInteger(values.dtype()) ? labelText(values.integerAt(i), m_names) : qs(itemText(values, i));
    }

    /// Among the stored values; nothing beyond the end of a ragged row, or where a sparse tensor has none.
    std::optional<Index> positionOf(const QModelIndex& cell) const {
        Shape index = m_slice.index;
        if (m_slice.rowAxis >= 0)
            index[m_slice.rowAxis] = cell.row();
        if (m_slice.columnAxis >= 0)
            index[m_slice.columnAxis] = cell.column();
        if (m_tensor.object<Sparse>())
            return m_stored.contains(index) ? std::optional(m_stored.at(index)) : std::nullopt;
        const auto* ragged = m_tensor.object<Ragged>();
        Index position = 0;
        for (int axis = 0; axis < index.rank(); ++axis) {
            if (!ragged || axis == 0 || axis > std::ssize(ragged->splits)) {
                position = position * m_shape[axis] + index[axis];
                continue;
            }
            const Tensor& splits = ragged->splits[axis - 1];
            const Index end = splits.integerAt(position + 1);
            position = splits.integerAt(position) + index[axis];
            if (position >= end)
                return {};
        }
        return position;
    }

    Tensor m_tensor;
    Shape m_shape{0};
    Slice m_slice;
    ClassNames m_names;
    std::map<Shape, Index> m_stored;
};

TensorTable::TensorTable()
    : m_model(new Model(this)), m_controls(wrappingRow(6)), m_note(richLabel({}, "muted")), m_view(new QTableView) {
    m_view->setAccessibleName("Values of the component");
    m_view->setModel(m_model);
    m_view->setWordWrap(false);
    m_view->setTabKeyNavigation(false);
    m_view->horizontalHeader()->setResizeContentsPrecision(40);
    QVBoxLayout* layout = column(this, 0, 6);
    layout->addLayout(m_controls);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_note);
}

void TensorTable::setTensor(const Tensor& tensor, const ClassNames& names, Index position) {
    const Shape shape = outerShape(tensor);
    const bool isNewRank = shape.rank() != m_slice.index.rank();
    if (isNewRank || !(usualSlice(shape).rowAxis == usualSlice(outerShape(m_tensor)).rowAxis))
        m_slice = usualSlice(shape);
    if ((std::exchange(m_position, position) != position || isNewRank) && shape.rank() > 0)
        m_slice.index[0] = position;
    for (int axis = 0; axis < shape.rank(); ++axis)
        m_slice.index[axis] = std::max<Index>(0, std::min(m_slice.index[axis], shape[axis] - 1));
    m_tensor = tensor;
    m_model->show(tensor, m_slice, names);
    buildControls();
    showSlice();
}

void TensorTable::buildControls() {
    clear(m_controls);
    const Shape shape = outerShape(m_tensor);
    if (shape.rank() < 3)
        return;
    for (const auto& [word, chosen, other] : {std::tuple("Rows", &Slice::rowAxis, &Slice::columnAxis),
                                              std::tuple("Columns", &Slice::columnAxis, &Slice::rowAxis)}) {
        QComboBox* box = comboBox(word);
        for (int axis = 0; axis < shape.rank(); ++axis)
            box->addItem(QString("%1: axis %2").arg(word).arg(axis));
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        box->setCurrentIndex(m_slice.*chosen);
        connect(box, &QComboBox::activated, this, [this, chosen = chosen, other = other](int axis) {
            if (m_slice.*other == axis)
                m_slice.*other = m_slice.*chosen;
            m_slice.*chosen = axis;
            buildControls();
            showSlice();
        });
        m_controls->addWidget(box);
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (axis == m_slice.rowAxis || axis == m_slice.columnAxis)
            continue;
        auto* box = new QSpinBox;
        box->setAccessibleName(QString("Index on axis %1").arg(axis));
        box->setPrefix(QString("Axis %1: index ").arg(axis));
        box->setMaximum(static_cast<int>(std::clamp<Index>(shape[axis] - 1, 0, std::numeric_limits<int>::max())));
        box->setValue(static_cast<int>(m_slice.index[axis]));
        connect(box, &QSpinBox::valueChanged, this, [this, axis](int index) {
            m_slice.index[axis] = index;
            showSlice();
        });
        m_controls->addWidget(box);
    }
}

void TensorTable::showSlice() {
    m_model->showSlice(m_slice);
    m_view->setFont(codeFont());
    m_view->verticalHeader()->setDefaultSectionSize(px(22));
    m_view->horizontalHeader()->setStretchLastSection(m_model->columnCount() == 1 && !isReal(m_tensor.dtype()));
    int width = px(24);
    for (int row = 0; row < std::min(m_model->rowCount(), 24); ++row)
        for (int place = 0; place < std::min(m_model->columnCount(), 12); ++place)
            width =
                std::max(width, m_view->fontMetrics().horizontalAdvance(m_model->index(row, place).data().toString()));
    m_view->horizontalHeader()->setDefaultSectionSize(std::min(width + px(16), px(260)));

    const Shape shape = outerShape(m_tensor);
    QStringList parts;
    QStringList notes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const bool isShown = axis == m_slice.rowAxis || axis == m_slice.columnAxis;
        parts << (!isShown                     ? QString::number(m_slice.index[axis])
                  : shape[axis] > mostSections ? ":" + QString::number(mostSections)
                                               : ":");
    }
    if (shape.rank() > 2 || std::ranges::any_of(shape, [](Index size) { return size > mostSections; }))
        notes << "The slice " + codeHtml("[" + parts.join(", ") + "]") + " of " + codeHtml(qs(shape.text())) + ".";
    if (shape.count() == 0)
        notes << "It holds no values.";
    else if (m_tensor.object<Ragged>())
        notes << "Shaded cells lie beyond the end of their row.";
    else if (m_tensor.object<Sparse>())
        notes << "A dot stands where no value is stored.";
    m_note->setText(notes.join(' '));
    m_note->setVisible(!notes.isEmpty());
}

} // namespace shapescope::ui
