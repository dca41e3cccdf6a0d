#pragma once

#include "ui/views/common/page.h"

class QScrollArea;
class QTableWidget;

namespace shapescope::ui {

class TensorTable;

/// The Values tab: the components of the element under the cursor, and a table of the chosen one. A scalar
/// needs no table, and leaves its room to the first elements.
class ValuesPage : public LazyPane {
public:
    explicit ValuesPage(Inspection& inspection);

protected:
    void refresh() override;

private:
    void listComponents();
    void showComponent();

    Inspection& m_inspection;
    QTableWidget* m_components;
    QPushButton* m_toFailure;
    QLabel* m_statistics;
    TensorTable* m_table;
    QWidget* m_elements;
    QScrollArea* m_found;
    QVBoxLayout* m_otherwise;
    /// What is on show, which is not redrawn for every step of a preview.
    std::optional<ElementDetail> m_shown;
};

} // namespace shapescope::ui
