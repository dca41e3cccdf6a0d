#include "ui/window/files/files.h"

#include "ui/base/preferences.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/widgets.h"
#include "ui/window/files/on_disk.h"

#include <QDir>

namespace shapescope::ui {
namespace {

constexpr int mostRecent = 10;

} // namespace

Files::Files(QWidget& window, Document& document, Notices& notices)
    : m_window(window), m_document(document), m_notices(notices), m_opening([this](const QString& failure) {
          m_window.unsetCursor();
          if (failure.isEmpty())
              return;
          showFailure(&m_window, QFileInfo(m_wanted).fileName() + " cannot be opened.", failure);
          openFailed(failure);
      }),
      m_reloading([this](const QString& failure) {
          if (failure.isEmpty())
              return;
          // What is open here may be the only copy left.
          const bool isGone = hasOwnFile() && !QFile::exists(m_document.file());
          if (isGone)
              m_document.history().resetClean();
          m_notices.post(Notices::Topic::ChangedOnDisk,
                         isGone ? "The file is no longer on disk. Save writes it again."
                                : "The file changed on disk, and cannot be read now. " + failure.section('\n', 0, 0),
                         {});
      }),
      m_converting([this](const QString& failure) {
          if (!failure.isEmpty())
              showFailure(&m_window, "The file was not written.", failure);
      }) {
    // An editor may save in several steps.
    m_settling.setSingleShot(true);
    m_settling.setInterval(150);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, [this](const QString& path) {
        // A file that was replaced would stay watched for as long as a live run holds it.
        m_watcher.removePath(path);
        const Script* script = m_document.script();
        m_isModuleChanged |= script && path != m_document.file() && !script->module(path.toStdString());
        m_settling.start();
    });
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (!m_watcher.files().contains(m_document.file()) && QFile::exists(m_document.file()))
            m_settling.start();
    });
    connect(&document, &Document::pipelineChanged, this, [this] {
        if (m_document.script() && m_document.listed().revision() == m_document.contents().revision())
            watch();
    });
    connect(&m_settling, &QTimer::timeout, this, &Files::reread);
}

QStringList Files::recent() {
    return preference("files/recent").toStringList();
}

void Files::guard(const std::function<void()>& then) {
    m_document.afterEdits([this, then] {
        if (!m_document.isModified())
            return then();
        askToChoose(&m_window, "Save your changes first?", "Changes that are not saved will be lost.",
                    {{"Discard", then}, {"Cancel", {}}, {"Save", [this, then] { save(then); }}});
    });
}

void Files::open(const QString& path) {
    guard([this, file = QDir::cleanPath(QFileInfo(path).absoluteFilePath())] {
        m_wanted = file;
        m_window.setCursor(Qt::BusyCursor);
        m_opening.start([this, file, before = m_document.subject()](const Job::Context& job) {
            job.deliver([this, file, before, subject = openSubject(file.toStdString(), Inference::Sample)] {
                // The person may have gone on editing while a large file was read.
                const auto replace = [this, file, subject] { replaceDocument(subject, file); };
                m_document.afterEdits([=, this] { before == m_document.subject() ? replace() : guard(replace); });
            });
        });
    });
}

void Files::openUntitled(const Subject& subject) {
    guard([this, subject] { replaceDocument(subject, {}); });
}

void Files::replaceDocument(const Subject& subject, const QString& file) {
    m_opening.cancel();
    m_window.unsetCursor();
    m_document.open(subject, file);
    adopt(subject, file);
}

void Files::restore(const Subject& unsaved, const Subject& saved, const QString& file) {
    replaceDocument(unsaved, file);
    m_known = saved;
    m_document.history().resetClean();
    if (hasOwnFile())
        reread();
}

void Files::askToOpen() {
    askForFile(&m_window, "Open data, a script or a pipeline",
               "All files (*);;Pipelines (*.toml);;Scripts and notebooks (*.py *.ipynb)",
               [this](const QString& path) { open(path); });
}

void Files::askToOpenFolder() {
    askForFolder(&m_window, "Open a folder of data", [this](const QString& path) { open(path); });
}

void Files::reload() {
    m_document.inspectAgain();
    if (!m_document.file().isEmpty())
        reread();
}

void Files::adopt(const Subject& subject, const QString& file) {
    m_known = subject;
    m_isModuleChanged = false;
    m_settling.stop();
    m_reloading.cancel();
    m_notices.dismiss(Notices::Topic::ChangedOnDisk);
    for (const QString& watched : m_watcher.files() + m_watcher.directories())
        m_watcher.removePath(watched);
    if (file.isEmpty())
        return;
    watch();
    updatePreference("files/recent", [file](QStringList files) {
        files.prepend(file);
        files.removeDuplicates();
        return files.mid(0, mostRecent);
    });
}

/// A file that was replaced is no longer watched, and a script may have come to import another module.
void Files::watch() {
    if (!hasOwnFile())
        return;
    QStringList paths{m_document.file(), QFileInfo(m_document.file()).path()};
    if (m_document.listed().script())
        for (const SourcePlace& module : m_document.listed().modules())
            paths << qs(module.file);
    const QStringList watched = m_watcher.files() + m_watcher.directories();
    for (const QString& path : paths)
        if (!watched.contains(path) && QFile::exists(path))
            m_watcher.addPath(path);
}

void Files::reread() {
    watch();
    if (std::exchange(m_isModuleChanged, false))
        m_document.inspectAgain();
    m_reloading.start([this, file = m_document.file(), document = m_document.subject()](const Job::Context& job) {
        job.deliver([this, disk = readFromDisk(file.toStdString(), document)] { absorb(disk); });
    });
}

QString Files::absorb(const Subject& disk) {
    const Reconciled found = reconcile(m_document.subject(), m_document.isModified(), m_known, disk);
    if (found.hasChanged)
        take(found.merged, found.isMergedSaved);
    else if (found.isMergedSaved && !m_document.isBusy() && m_document.isModified())
        m_document.history().setClean();
    m_notices.dismiss(Notices::Topic::ChangedOnDisk);
    if (found.conflicts.empty()) {
        m_known = disk;
        return {};
    }
    QStringList files;
    for (const std::string& file : found.conflicts)
        files << QFileInfo(qs(file.empty() ? m_document.file().toStdString() : file)).fileName();
    const auto reloadAll = [this, disk] {
        const Reconciled latest = reconcile(m_document.subject(), true, std::exchange(m_known, disk), disk);
        take(latest.reloaded, latest.isReloadedSaved);
    };
    m_notices.post(Notices::Topic::ChangedOnDisk,
                   files.join(", ") + " changed on disk, and you have unsaved edits here.",
                   {{"Reload it", reloadAll}, {"Keep my edits", [this, disk] { m_known = disk; }}},
                   hasOwnFile() ? button(
                                      "Compare", [this] { showChanges(); }, "link")
                                : nullptr);
    return files.join(", ");
}

void Files::take(const Subject& subject, bool isSaved) {
    m_document.edit("Reload", edit::Replace{subject});
    // Unless this one is, no step in the history is what the disk holds now.
    isSaved ? m_document.history().setClean() : m_document.history().resetClean();
}

} // namespace shapescope::ui
