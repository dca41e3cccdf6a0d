#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

/// All about the selected stage: what it does, its form and the shapes that leave it.
class StagePane : public LazyPane {
    Q_OBJECT

public:
    /// `actions` get a button each, beside the title.
    StagePane(Inspection& inspection, const QList<QAction*>& actions);

    /// Puts the keyboard in the first field.
    void focusForm();

signals:
    /// The person wants to see the shared Python, at that line.
    void definitionsWanted(int line);

protected:
    void refresh() override;

private:
    void showHeading();
    void showForm();
    void showShapes();

    Inspection& m_inspection;
    QLabel* m_title = richLabel({});
    QLabel* m_help = richLabel({}, "muted");
    QLabel* m_shapes = richLabel({});
    QVBoxLayout* m_formSlot = column(nullptr, 0, 8);
    QWidget* m_form = nullptr;
    QString m_outline;
    int m_number = -1;
    bool m_showsAll = false;
};

} // namespace shapescope::ui
