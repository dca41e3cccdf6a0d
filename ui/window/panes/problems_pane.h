#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

#include <QPointer>

namespace shapescope::ui {

/// The diagnostics. One is shown in full, with its fixes, and the others as a line each. The pane is as high as they
/// need, up to a share of its parent.
class ProblemsPane : public LazyPane {
    Q_OBJECT

public:
    explicit ProblemsPane(Inspection& inspection);

    /// While there is one, its problem is shown in full, and not that of the selected stage.
    void setSelectedPart(const ModelPart& part);
    /// The best fix of the problem that is shown in full, or else of the first that has one; null if none has.
    const Fix* firstFix() const;
    /// Puts the keyboard on the first fix, or else on the first link.
    void focusFirst();

signals:
    void explanationWanted(const QString& code);
    void recordsWanted();
    void liveOptionsWanted();
    void stageWanted(int stage);
    void partWanted(const shapescope::ModelPart& part);
    void codeWanted(const shapescope::Span& span);

protected:
    void refresh() override;
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void addHeadline(QVBoxLayout& list, const Diagnostic& diagnostic, int index, bool isOpen);
    void addDetails(const Diagnostic& diagnostic);
    void addFix(const Fix& fix, bool isBest, QVBoxLayout& details);
    void addLinks(const Diagnostic& diagnostic, QLayout& links);
    void addAllClear();
    /// What has a card for it: "stage 3", "layer dense". Empty if nothing does.
    QString cardName(const Place& place, const ModelPart& part) const;
    bool isSelected(const Place& place, const ModelPart& part) const;
    void select(const Place& place, const ModelPart& part);
    int openIndex() const;
    /// The most that it may take of its parent's height.
    int room() const;
    /// There is so little room that the quoted code comes after the fixes.
    bool isTight() const;
    void fit();

    Inspection& m_inspection;
    QWidget* m_content = new QWidget;
    QVBoxLayout* m_list;
    /// Below the part that scrolls: the next errors and warnings, which a long first one would hide.
    QVBoxLayout* m_pinned = column(nullptr, 0, 7);
    /// The best fix's button, and under it its diff. The pane grows until these can be seen.
    QPointer<QWidget> m_essential;
    /// By the button of their fix.
    std::map<const QObject*, QWidget*> m_diffs;
    bool m_isTight = false;
    ModelPart m_part;
    /// The one that was clicked since the last edit or selection.
    std::optional<int> m_chosen;
};

} // namespace shapescope::ui
