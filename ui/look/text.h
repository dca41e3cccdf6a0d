#pragma once

#include "core/inspect/spec.h"
#include "ui/base/core_text.h"

#include <QColor>
#include <QString>

// Text for the window. A function whose name ends in Html gives rich text, in which the user's own text is escaped.

namespace shapescope::ui {

QString resourceText(const QString& path);

/// "10,000"
QString number(Index value);
/// "79 batches"
QString amount(Index value, std::string_view singular, std::string_view plural = {});
/// "12 ms", "1.4 s"
QString duration(double seconds);
/// "15 camel", or "15" where the name is not known.
QString labelText(Index label, const ClassNames& names);
/// "uint8", "ragged int32", "dataset"
QString dtypeText(const TensorSpec& type);
/// A sentence from the core, without the backticks around its code.
QString proseText(std::string_view text);
/// As searches compare it: "Padded_batch" and "padded-batch" are both "padded batch".
QString searchText(QString text);

/// Shows plain text as it is, in a tooltip too.
QString plainHtml(const QString& text);
QString colouredHtml(const QString& html, const QColor& colour);
QString mutedHtml(const QString& html);
QString codeHtml(const QString& text);
/// A sentence from the core or a lesson: `code` between backticks, and shapes with their `?` marked.
QString proseHtml(const QString& text);
/// A `?`. With a link, it can be clicked.
QString unknownHtml(const QString& link = {}, bool marked = false);
QString shapeHtml(const ShapeSpec& shape);

} // namespace shapescope::ui
