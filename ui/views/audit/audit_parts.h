#pragma once

#include "core/inspect/audit_report.h"
#include "ui/look/widgets.h"

// The parts of the Audit tab. They copy what they show.

namespace shapescope::ui {

/// A heading that opens and closes a part, which is built when it is first opened.
QWidget* foldingSection(const QString& title, const QIcon& mark, bool isOpen, std::function<QWidget*()> build,
                        std::function<void(bool isOpen)> toggled);
/// The groups of a finding, each with its records side by side. `open` gets a position in Audit::records; without it
/// no record is a link.
QWidget* recordsPart(const Audit& audit, const AuditFinding& finding, const std::function<void(std::size_t)>& open);
QWidget* comparisonPart(const Audit& audit, const SplitComparison& comparison);
QWidget* statisticsPart(const AuditedSplit& split);

} // namespace shapescope::ui
