#pragma once

#include "core/inspect/report.h"

#include <QString>

// How the window names models and their parts.

namespace shapescope::ui {

/// "training", "validation"
QString purposeText(FeedPurpose purpose);
/// Its class, or its name where the class says nothing.
QString layerTitle(const LayerReport& layer);
/// Its name, or else the code that gives it.
QString lossText(const LossReport& loss);
/// "layer dense_1", "the loss", "the model"; empty if the report has no such part.
QString partName(const Report& report, const ModelPart& part);
/// A line for each, with its name if it has one.
QString typesHtml(const std::vector<TensorSpec>& types);

} // namespace shapescope::ui
