#pragma once

#include <QVariant>

#include <functional>

// What the window remembers from one start to the next.

namespace shapescope::ui {

/// Even a small write can wait for the disk for a good part of a second. These run in order, on another thread.
void writeLater(std::function<void()> write);
void finishWriting();

/// Preferences are read from the disk once, and then only by this.
void rereadPreferences();
QVariant preference(const QString& key, const QVariant& otherwise = {});
void setPreference(const QString& key, const QVariant& value);
/// Replaces a list of texts by what `change` makes of it, here and then on another thread.
void updatePreference(const QString& key, const std::function<QStringList(QStringList)>& change);

} // namespace shapescope::ui
