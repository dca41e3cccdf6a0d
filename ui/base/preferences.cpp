#include "ui/base/preferences.h"

#include "ui/base/work_queue.h"

#include <QSettings>
#include <QThreadPool>

#include <optional>

namespace shapescope::ui {
namespace {

WorkQueue writes;
/// Reading a QSettings waits for whoever is writing one, so the window's thread reads this copy.
std::optional<QVariantHash> remembered;

QVariantHash& preferences() {
    if (!remembered)
        rereadPreferences();
    return *remembered;
}

QThreadPool& writer() {
    static QThreadPool pool;
    return pool;
}

} // namespace

void writeLater(std::function<void()> write) {
    writes.put(std::move(write));
    writer().setMaxThreadCount(1);
    writer().start([] { writes.runOldest(); });
}

void finishWriting() {
    writer().waitForDone();
}

void rereadPreferences() {
    finishWriting();
    remembered.emplace();
    const QSettings settings;
    for (const QString& key : settings.allKeys())
        remembered->insert(key, settings.value(key));
}

QVariant preference(const QString& key, const QVariant& otherwise) {
    return preferences().value(key, otherwise);
}

void setPreference(const QString& key, const QVariant& value) {
    preferences().insert(key, value);
    writeLater([key, value] { QSettings().setValue(key, value); });
}

void updatePreference(const QString& key, const std::function<QStringList(QStringList)>& change) {
    preferences().insert(key, change(preference(key).toStringList()));
    // Another window may have added to the list since.
    writeLater([key, change] {
        QSettings settings;
        settings.setValue(key, change(settings.value(key).toStringList()));
    });
}

} // namespace shapescope::ui
