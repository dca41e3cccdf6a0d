#pragma once

#include "ui/views/common/page.h"

namespace shapescope::ui {

/// A box with rich text, beside the image unless that is null.
QFrame* recordCard(Document& document, const QImage& image, const QString& html);
/// A wide drawing stands below the text.
QFrame* drawingCard(Document& document, const QPixmap& drawing, const QString& html);
/// A line for each of the first few tensors: its name, its type and, unless it is an image, its first values.
/// Names come from `type` if it has that many components.
QString componentsHtml(const std::vector<Tensor>& components, const DatasetSpec* type);
/// The records that took part in a failure, side by side, as they entered that stage.
QWidget* witnessCards(const Inspection& inspection, const std::vector<Witness>& witnesses, int stage);

} // namespace shapescope::ui
