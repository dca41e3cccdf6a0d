#pragma once

#include "ui/views/examples/example_filter.h"

#include <QWidget>

#include <functional>

class QLabel;

namespace shapescope::ui {

class BarChart;

/// The charts above the examples: how many have each label, and how long the texts are.
class ChartsStrip : public QWidget {
public:
    /// Whoever made `labels` draws it. `changed` is called when a click has changed the filter.
    ChartsStrip(BarChart* labels, ExampleFilter& filter, std::function<void()> changed);

    /// A height of 0 hides them.
    void describe(const Preview& preview, int chartHeight);

private:
    struct Part {
        QWidget* whole;
        QLabel* caption;
        BarChart* chart;
    };

    Part addPart(BarChart* chart);

    ExampleFilter& m_filter;
    Part m_labels;
    Part m_lengths;
};

} // namespace shapescope::ui
