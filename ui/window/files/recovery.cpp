#include "ui/window/files/recovery.h"

#include "ui/base/preferences.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/window/files/on_disk.h"

#include <QDir>
#include <QSettings>
#include <QStandardPaths>
#include <QUuid>

namespace shapescope::ui {
namespace {

QDir folder() {
    QDir copies(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery");
    copies.mkpath(".");
    return copies;
}

QString lockOf(const QString& copy) {
    return copy + ".held";
}

/// As bytes, which a text of Qt's might not keep.
QVariantList keptScript(const Script& script) {
    QVariantList kept{QByteArray::fromStdString(script.text)};
    for (const EditedModule& module : script.modules)
        for (const std::string* text : {&module.file, &module.text, &module.original})
            kept << QByteArray::fromStdString(*text);
    return kept;
}

Script scriptFrom(const QVariant& value, const std::string& file) {
    const QVariantList kept = value.toList();
    const auto text = [&](qsizetype i) { return kept.value(i).toByteArray().toStdString(); };
    Script script{file, text(0)};
    for (qsizetype i = 1; i + 2 < kept.size(); i += 3)
        script.modules.push_back({text(i), text(i + 1), text(i + 2)});
    return script;
}

} // namespace

Recovery::Recovery(Document& document, Files& files, Notices& notices)
    : m_document(document), m_files(files), m_notices(notices),
      m_copy(folder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".ini")), m_lock(lockOf(m_copy)) {
    m_lock.tryLock();
    m_pause.setSingleShot(true);
    m_pause.setInterval(1000);
    connect(&m_pause, &QTimer::timeout, this, &Recovery::keep);
    // Not started anew by each key, or steady typing would never be kept.
    const auto keepSoon = [this] { m_pause.isActive() ? void() : m_pause.start(); };
    connect(&document, &Document::subjectChanged, this, keepSoon);
    connect(&document.history(), &QUndoStack::cleanChanged, this, keepSoon);
}

Recovery::~Recovery() {
    finishWriting();
    QFile::remove(m_copy);
}

void Recovery::keep() {
    if (!m_document.isModified()) {
        writeLater([path = m_copy] { QFile::remove(path); });
        return;
    }
    QVariantMap values{{"file", m_document.file()}};
    if (const Script* script = m_document.script()) {
        const auto* saved = std::get_if<Script>(&m_files.known());
        values["script"] = QVariant(keptScript(*script));
        values["saved"] = QVariant(keptScript(saved ? *saved : *script));
    } else {
        values["text"] = qs(m_document.contents().pipelineText(m_copy.toStdString()));
    }
    writeLater([path = m_copy, values] {
        QSettings copy(path, QSettings::IniFormat);
        copy.clear();
        for (const QString& key : values.keys())
            copy.setValue(key, values[key]);
    });
}

void Recovery::offer() {
    for (const QFileInfo& found : folder().entryInfoList({"*.ini"}, QDir::Files, QDir::Time)) {
        const QString copy = found.filePath();
        QLockFile lock(lockOf(copy));
        lock.setStaleLockTime(0);
        if (!lock.tryLock())
            continue;
        const QString name = QFileInfo(QSettings(copy, QSettings::IniFormat).value("file").toString()).fileName();
        const auto discard = [this, copy] {
            QFile::remove(copy);
            offer();
        };
        return m_notices.post(Notices::Topic::Recovery,
                              "Shapescope closed with unsaved work" + (name.isEmpty() ? "." : " on " + name + "."),
                              {{"Restore it", [this, copy] { m_files.guard([this, copy] { restore(copy); }); }},
                               {"Discard it", discard}});
    }
}

void Recovery::restore(const QString& copy) {
    attempt(nullptr, "The unsaved work cannot be restored from " + copy, [&] {
        const QSettings kept(copy, QSettings::IniFormat);
        if (!kept.contains("file"))
            throw Error(code::FileMissing, "Another window has restored or discarded it");
        const QString file = kept.value("file").toString();
        const std::optional<Subject> disk = readIfPossible(file.toStdString(), {});
        if (kept.contains("script")) {
            Script script = scriptFrom(kept.value("script"), file.toStdString());
            if (const Script* read = disk ? std::get_if<Script>(&*disk) : nullptr)
                script.notebook = read->notebook;
            m_files.restore(script, scriptFrom(kept.value("saved"), file.toStdString()), file);
        } else {
            Pipeline pipeline =
                OpenFile::fromPipelineText(kept.value("text").toString().toStdString(), copy.toStdString()).pipeline();
            pipeline.file = file.toStdString();
            m_files.restore(pipeline, disk.value_or(pipeline), file);
        }
        // Renamed rather than written again, so that a full disk cannot lose it.
        finishWriting();
        QFile::remove(m_copy);
        QFile::rename(copy, m_copy);
    });
}

} // namespace shapescope::ui
