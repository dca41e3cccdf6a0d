#pragma once

#include "ui/flow/card.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

/// All about the selected model, layer, block or loss: its code, its shapes and its parameters.
class PartPane : public LazyPane {
    Q_OBJECT

public:
    explicit PartPane(const Inspection& inspection);

    /// Null hides the pane.
    void setCard(const Card* card);
    /// Asks for the line on which the part is written, if that can be shown.
    void showLine();

signals:
    void codeWanted(const shapescope::Span& span);
    void stageWanted(int stage);

protected:
    void refresh() override;

private:
    using Layers = std::vector<const LayerReport*>;

    void addHeading(const QString& about, const Span& span);
    void addSection(const QString& title, const QString& html);
    void addShapes(const std::vector<TensorSpec>& given, const std::vector<TensorSpec>& results);
    void addParameters(const Layers& layers);
    void addContents(const Layers& layers);
    void addModel(const ModelReport& model);
    void addLayers(const Layers& layers);
    void addLoss(const ModelReport& model, int position);

    const Inspection& m_inspection;
    QVBoxLayout* m_layout;
    Card m_card;
    /// Nowhere if the Code pane does not have it.
    Span m_code;
};

} // namespace shapescope::ui
