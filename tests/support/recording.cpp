#include "tests/support/recording.h"

#include <QDirIterator>
#include <QFile>
#include <QJsonDocument>

namespace shapescope::testing {

Recording::Recording(const QString& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        return;
    m_header = QJsonDocument::fromJson(file.readLine()).object();
    const QJsonObject files = m_header.value("files").toObject();
    for (const QString& name : files.keys())
        m_folder.write(name.toStdString(), QByteArray::fromBase64(files[name].toString().toLatin1()).toStdString());
    while (!file.atEnd()) {
        const QJsonObject row = QJsonDocument::fromJson(file.readLine()).object();
        m_cases.push_back({.name = row["name"].toString(),
                           .script = m_header.value("prelude").toString() + row["script"].toString(),
                           .tensorflow = row["tensorflow"].toObject(),
                           .differs = row["differs"].toObject()});
    }
}

QStringList Recording::committed() {
    QStringList paths;
    QDirIterator files(SHAPESCOPE_SOURCE_DIR "/tests/conformance", {"*.jsonl"}, QDir::Files,
                       QDirIterator::Subdirectories);
    while (files.hasNext())
        paths.append(files.next());
    // Those of whole programs have another form, and a test of their own.
    paths.removeIf([](const QString& path) { return path.contains("/conformance/models/"); });
    paths.sort();
    return paths;
}

} // namespace shapescope::testing
