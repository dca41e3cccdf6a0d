#include "ui/look/preferences.h"

#include <QSettings>

namespace shapescope::ui {

QThreadPool& diskWriter() {
    static QThreadPool writer;
    writer.setMaxThreadCount(1);
    return writer;
}

QVariant recalled(const QString& key, const QVariant& otherwise) {
    diskWriter().waitForDone();
    return QSettings().value(key, otherwise);
}

void remember(const QString& key, const QVariant& value) {
    diskWriter().start([key, value] { QSettings().setValue(key, value); });
}

void amend(const QString& key, const std::function<QStringList(QStringList)>& change) {
    diskWriter().start([key, change] {
        QSettings settings;
        settings.setValue(key, change(settings.value(key).toStringList()));
    });
}

} // namespace shapescope::ui
