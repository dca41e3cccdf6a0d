#pragma once

#include <QThreadPool>
#include <QVariant>

#include <functional>

// What the window remembers from one start to the next.

namespace shapescope::ui {

/// For small writes, which can wait for the disk for a good part of a second. Its one thread keeps them in order.
QThreadPool& diskWriter();

QVariant recalled(const QString& key, const QVariant& otherwise = {});
void remember(const QString& key, const QVariant& value);
/// Replaces a list of texts by what `change`, on another thread, makes of it.
void amend(const QString& key, const std::function<QStringList(QStringList)>& change);

} // namespace shapescope::ui
