#pragma once

#include "ui/document/inspection.h"
#include "ui/views/examples/example_filter.h"

#include <QTableView>

namespace shapescope::ui {

/// Examples as rows, under a small chart of each column. A click on a bar changes the filter.
class RowTable : public QTableView {
    Q_OBJECT

public:
    explicit RowTable(ExampleFilter& filter);

    /// `rows` are positions in the preview's thumbnails.
    void setRows(PreviewPtr preview, std::vector<int> rows);
    void setSelected(const ExampleIndex& cursor);
    /// A point on that bar, in the viewport of the horizontal header.
    QPoint pointOn(int column, int bar) const;

signals:
    void picked(shapescope::ExampleIndex cursor);
    void filtered();

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    class Model;
    class Header;

    Model* m_model;
    Header* m_header;
    bool m_isFollowing = false;
};

} // namespace shapescope::ui
