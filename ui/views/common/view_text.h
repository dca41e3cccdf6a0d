#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

// How the tabs name stages, records and values, and link to them.

namespace shapescope::ui {

/// "stage 3, Batch"
QString stageName(const Inspection& inspection, int stage);
/// "record 2 of cifar/test.bin": of a path, only the file and its folder.
QString recordName(RecordPlace record);
/// "79 batches", "3 elements"
QString elementCount(Index count, const DatasetSpec* type);
/// "leaving stage 3, Batch", and why, if that is not the selected one.
QString leavingHtml(const Inspection& inspection);
/// The name of each component; "element" for a lone tensor that has none.
QStringList componentNames(const ElementSpec& type);
/// The first few values, or the class name of a single label, one-hot or not.
QString briefValues(const Tensor& tensor, const ClassNames& names = {});

/// A table with a line under each row. Its cells are rich text.
QString tableHtml(const QStringList& header, const std::vector<QStringList>& rows);
/// A component's static shape, in which each `?` is a link, lit up if it is the same size as the marked one.
QString linkedShapeHtml(const Inspection& inspection, int stage, int component);
QString stageLinkHtml(int stage, const QString& text);
/// Marks the `?`, or selects the stage, that one of those links stands for.
void openLink(Document& document, const QString& link);
QLabel* linkedLabel(Document& document, const QString& html);

} // namespace shapescope::ui
