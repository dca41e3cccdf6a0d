#pragma once

#include "ui/views/page.h"

namespace shapescope::ui {

/// A box with an image, if the image is not null, beside rich text.
QFrame* recordCard(Document& document, const QImage& image, const QString& html);
/// A line for each of the first few tensors: its name, its type and, unless it is an image, its first values.
/// Names come from `type` if it has that many components.
QString componentsHtml(const std::vector<Tensor>& components, const DatasetType* type, const ClassNames& names);
/// The records that took part in a failure, side by side, as they entered that stage.
QWidget* witnessCards(const Inspection& inspection, const std::vector<Witness>& witnesses, int stage);

} // namespace shapescope::ui
