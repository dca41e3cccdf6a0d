#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

class StageForm;

/// All about the selected stage: what it does, its form and the shapes that leave it.
class StagePane : public LazyPane {
    Q_OBJECT

public:
    /// `actions` get a button each, beside the title.
    StagePane(Inspection& inspection, const QList<QAction*>& actions);

    /// Puts the keyboard in the first field.
    void focusForm();
    /// The first field is a number that the stage cannot do without, as Batch's is.
    bool startsWithNumber() const;

signals:
    void codeWanted(const shapescope::Span& span);
    /// With Escape.
    void left();

protected:
    void refresh() override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void showHeading();
    void showForm();
    void showShapes();

    Inspection& m_inspection;
    QLabel* m_title = richLabel({});
    QLabel* m_help = richLabel({}, "muted");
    QLabel* m_shapes = richLabel({});
    QVBoxLayout* m_formSlot = column(nullptr, 0, 8);
    StageForm* m_form = nullptr;
    QString m_outline;
    int m_number = -1;
    bool m_showsAll = false;
};

} // namespace shapescope::ui
