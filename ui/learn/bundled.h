#pragma once

#include "core/base/pipeline.h"

#include <QString>

// The lessons and examples that come with the program. They need no data files.

namespace shapescope::ui {

struct BundledPipeline {
    QString title;
    QString summary;
    Pipeline pipeline;
};

/// In teaching order.
const std::vector<BundledPipeline>& lessons();
/// The first is what the window opens with.
const std::vector<BundledPipeline>& examplePipelines();

/// Solved lessons are remembered between starts, by title.
bool wasSolved(const QString& title);
void rememberSolved(const QString& title);

} // namespace shapescope::ui
