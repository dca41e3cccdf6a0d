#pragma once

#include "core/pipeline/plan.h"

namespace shapescope::ui {

/// The names of the labels that leave a stage, one-hot ones too; null if they are not known.
ClassNames classNamesAt(const Plan& plan, int stage);
/// The first input of a stage; 0 if it has none.
int inputOf(const Plan& plan, int stage);
/// The stage itself, or the nearest above it that can run; 0 if there is none.
int runnableAt(const Plan& plan, int stage);

} // namespace shapescope::ui
