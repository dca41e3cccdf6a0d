#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

/// The diagnostics. One is shown in full, with its fixes, and the others as a line each. The pane is as high as they
/// need, up to a share of its parent.
class ProblemsPane : public LazyPane {
    Q_OBJECT

public:
    explicit ProblemsPane(Inspection& inspection);

    /// While there is one, its problem is shown in full, and not that of the selected stage.
    void setSelectedPart(const ModelPart& part);

signals:
    void explanationWanted(const QString& code);
    void recordsWanted();
    void stageWanted(int stage);
    void partWanted(const shapescope::ModelPart& part);
    /// A line of the script, or of a pipeline's definitions.
    void lineWanted(int line);

protected:
    void refresh() override;
    bool event(QEvent* event) override;

private:
    void addHeadline(QVBoxLayout& list, const Diagnostic& diagnostic, int index, bool isOpen);
    void addDetails(const Diagnostic& diagnostic);
    void addLinks(const Diagnostic& diagnostic, QLayout& links);
    void addAllClear();
    /// What has a card for it: "stage 3", "layer dense". Empty if nothing does.
    QString cardName(const Place& place, const ModelPart& part) const;
    bool isSelected(const Place& place, const ModelPart& part) const;
    void select(const Place& place, const ModelPart& part);
    int openIndex() const;
    void fit();

    Inspection& m_inspection;
    QWidget* m_content = new QWidget;
    QVBoxLayout* m_list;
    /// Below the part that scrolls: the next errors and warnings, which a long first one would hide.
    QVBoxLayout* m_pinned = column(nullptr, 0, 7);
    ModelPart m_part;
    /// The one that was clicked since the last edit or selection.
    std::optional<int> m_chosen;
};

} // namespace shapescope::ui
