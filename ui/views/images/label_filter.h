#pragma once

#include "core/inspect/preview.h"

#include <QLineEdit>

#include <set>

class QStringListModel;

namespace shapescope::ui {

class BarChart;

/// A field for a label's name or number, and the chart of images per label, whose bars fill the field in.
class LabelFilter : public QLineEdit {
public:
    LabelFilter();

    /// Its owner gives it a place.
    BarChart* chart() const { return m_chart; }
    /// Draws the chart, and gives the labels that the text stands for; nothing while it is empty.
    std::optional<std::set<Index>> apply(const Preview& preview);

private:
    BarChart* m_chart;
    QStringListModel* m_names;
};

} // namespace shapescope::ui
