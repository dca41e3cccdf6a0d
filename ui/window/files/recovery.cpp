#include "ui/window/files/recovery.h"

#include "ui/base/preferences.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"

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

} // namespace

Recovery::Recovery(Document& document, Files& files, Notices& notices)
    : m_document(document), m_files(files), m_notices(notices),
      m_copy(folder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".ini")), m_lock(lockOf(m_copy)) {
    m_lock.tryLock();
    m_pause.setSingleShot(true);
    m_pause.setInterval(1000);
    connect(&m_pause, &QTimer::timeout, this, &Recovery::keep);
    connect(&document, &Document::subjectChanged, &m_pause, qOverload<>(&QTimer::start));
    connect(&document.history(), &QUndoStack::cleanChanged, &m_pause, qOverload<>(&QTimer::start));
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
    const Script* script = m_document.script();
    const QString text = qs(script ? script->text : m_document.contents().pipelineText(m_copy.toStdString()));
    writeLater([path = m_copy, file = m_document.file(), isScript = script != nullptr, text] {
        QSettings copy(path, QSettings::IniFormat);
        copy.setValue("file", file);
        copy.setValue("isScript", isScript);
        copy.setValue("text", text);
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
        if (!kept.contains("text"))
            throw Error(code::FileMissing, "Another window has restored or discarded it");
        const std::string file = kept.value("file").toString().toStdString();
        const std::string text = kept.value("text").toString().toStdString();
        Subject subject = Script{file, text};
        if (!kept.value("isScript").toBool()) {
            Pipeline pipeline = OpenFile::fromPipelineText(text, copy.toStdString()).pipeline();
            pipeline.file = file;
            subject = std::move(pipeline);
        }
        m_files.replaceDocument(subject, qs(file));
        m_document.history().resetClean();
        // Renamed rather than written again, so that a full disk cannot lose it.
        finishWriting();
        QFile::remove(m_copy);
        QFile::rename(copy, m_copy);
    });
}

} // namespace shapescope::ui
