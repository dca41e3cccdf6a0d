#pragma once

#include "core/inspect/spec.h"

#include <QWidget>

class QLabel;
class QTableView;

namespace shapescope::ui {

/// Which part of a tensor a table shows.
struct Slice {
    /// The axes that run down and across; -1 where the rank is too low.
    int rowAxis = -1;
    int columnAxis = -1;
    /// For every axis; those two are ignored.
    Shape index;
};

/// Two axes of a dense, ragged or sparse tensor, with controls for the others.
class TensorTable : public QWidget {
public:
    TensorTable();

    /// Keeps the slice if the rank stays. `names` stand beside the numbers of a label. `position` is the example
    /// to show, if the first axis is not among the two.
    void setTensor(const Tensor& tensor, const ClassNames& names, Index position);

private:
    class Model;

    void buildControls();
    void showSlice();

    Tensor m_tensor;
    Slice m_slice;
    Index m_position = 0;
    Model* m_model;
    QLayout* m_controls;
    QLabel* m_note;
    QTableView* m_view;
};

} // namespace shapescope::ui
