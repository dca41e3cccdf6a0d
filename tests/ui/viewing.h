#pragma once

#include "tests/ui/driver.h"
#include "ui/charts/bar_chart.h"

#include <QTableView>

// Opening a dataset, and reading what the tabs show of it.

namespace shapescope::testing {

/// Opens a script that leaves its dataset in `ds`, and selects the last stage.
inline void openDataset(Driver& driver, const std::string& expression) {
    driver.openText("pipeline.py", "import tensorflow as tf\nDataset = tf.data.Dataset\nds = " + expression + "\n");
}

inline void openSample(Driver& driver, const std::string& stages = {}) {
    driver.openText("sample.toml", "format = 1\n[[stage]]\nop = 'sample'\n" + stages);
}

inline std::string stage(const std::string& op, const std::string& argument) {
    return "[[stage]]\nop = '" + op + "'\n" + argument + "\n";
}

/// Rows are joined by " / ".
inline QString cellsOf(Driver& driver, const QString& table) {
    const QAbstractItemModel& model = *driver.find<QTableView>(table).model();
    QStringList rows;
    for (int row = 0; row < model.rowCount(); ++row) {
        QStringList cells;
        for (int column = 0; column < model.columnCount(); ++column)
            cells << model.index(row, column).data().toString();
        rows << cells.join('|');
    }
    return rows.join(" / ");
}

inline QString barsOf(Driver& driver, const QString& chart) {
    return driver.find<ui::BarChart>(chart).accessibleDescription();
}

inline void clickBar(Driver& driver, const QString& name, int bar) {
    auto& chart = driver.find<ui::BarChart>(name);
    driver.click(*chart.childAt(chart.pointOn(bar)), chart.pointOn(bar));
}

} // namespace shapescope::testing
