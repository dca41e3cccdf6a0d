#include "ui/base/preferences.h"

#include "ui/base/work_queue.h"

#include <QSettings>
#include <QThreadPool>

namespace shapescope::ui {
namespace {

WorkQueue writes;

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

QVariant preference(const QString& key, const QVariant& otherwise) {
    finishWriting();
    return QSettings().value(key, otherwise);
}

void setPreference(const QString& key, const QVariant& value) {
    writeLater([key, value] { QSettings().setValue(key, value); });
}

void updatePreference(const QString& key, const std::function<QStringList(QStringList)>& change) {
    writeLater([key, change] {
        QSettings settings;
        settings.setValue(key, change(settings.value(key).toStringList()));
    });
}

} // namespace shapescope::ui
