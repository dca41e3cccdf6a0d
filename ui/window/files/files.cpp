#include "ui/window/files/files.h"

#include "ui/base/preferences.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QDir>
#include <QMessageBox>
#include <QPushButton>

namespace shapescope::ui {
namespace {

constexpr int mostRecent = 10;

bool isPipelineFile(const QString& path) {
    return path.endsWith(".toml", Qt::CaseInsensitive);
}

bool isSame(const Subject& a, const Subject& b) {
    if (a.index() != b.index())
        return false;
    const auto* script = std::get_if<Script>(&a);
    return script ? script->text == std::get<Script>(b).text : std::get<Pipeline>(a) == std::get<Pipeline>(b);
}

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
          if (!failure.isEmpty())
              m_notices.post(Notices::Topic::ChangedOnDisk,
                             "The file changed on disk, and cannot be read now. " + failure.section('\n', 0, 0), {});
      }) {
    // An editor may save in several steps.
    m_settling.setSingleShot(true);
    m_settling.setInterval(150);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_settling, qOverload<>(&QTimer::start));
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (m_watcher.files().isEmpty() && QFile::exists(m_document.file()))
            m_settling.start();
    });
    connect(&m_settling, &QTimer::timeout, this, &Files::reread);
}

QStringList Files::recent() {
    return preference("files/recent").toStringList();
}

void Files::guard(const std::function<void()>& then) {
    if (!m_document.isModified())
        return then();
    auto* box = new QMessageBox(QMessageBox::NoIcon, "Shapescope", "<b>Save your changes first?</b>",
                                QMessageBox::NoButton, &m_window);
    box->setIconPixmap(icon("warning", &Colours::warning).pixmap(px(32)));
    box->setInformativeText("Changes that are not saved will be lost.");
    box->setAttribute(Qt::WA_DeleteOnClose);
    const QPushButton* discard = box->addButton("Discard", QMessageBox::DestructiveRole);
    box->addButton("Cancel", QMessageBox::RejectRole);
    QPushButton* keep = box->addButton("Save", QMessageBox::AcceptRole);
    keep->setProperty("role", "primary");
    box->setDefaultButton(keep);
    connect(box, &QDialog::finished, this, [=, this] {
        if (box->clickedButton() == keep)
            save(then);
        else if (box->clickedButton() == discard)
            then();
    });
    box->open();
}

void Files::open(const QString& path) {
    guard([this, file = QDir::cleanPath(QFileInfo(path).absoluteFilePath())] {
        m_wanted = file;
        m_window.setCursor(Qt::BusyCursor);
        m_opening.start([this, file, before = m_document.subject()](const Job::Context& job) {
            job.deliver([this, file, before, subject = openSubject(file.toStdString(), Inference::Sample)] {
                // The person may have gone on editing while a large file was read.
                const auto replace = [this, file, subject] { replaceDocument(subject, file); };
                isSame(before, m_document.subject()) ? replace() : guard(replace);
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

void Files::askToOpen() {
    askForFile(&m_window, "Open data, a script or a pipeline",
               "All files (*);;Pipelines (*.toml);;Scripts and notebooks (*.py *.ipynb)",
               [this](const QString& path) { open(path); });
}

void Files::askToOpenFolder() {
    askForFolder(&m_window, "Open a folder of data", [this](const QString& path) { open(path); });
}

void Files::save(const std::function<void()>& then) {
    isPipelineFile(m_document.file()) ? write(m_document.file(), then) : saveAs(then);
}

void Files::saveAs(const std::function<void()>& then) {
    const QFileInfo file(m_document.file());
    const QString suggestion =
        m_document.file().isEmpty() ? "pipeline.toml" : file.dir().filePath(file.completeBaseName() + ".toml");
    askForTarget(&m_window, "Save the pipeline", "Pipelines (*.toml)", suggestion, [this, then](const QString& path) {
        if (isPipelineFile(path))
            write(path, then);
        else
            showFailure(&m_window, "The pipeline was not saved.", "The name of a pipeline file must end in .toml");
    });
}

void Files::write(const QString& file, const std::function<void()>& then) {
    const auto saveAndWatch = [&] {
        m_document.save(file);
        adopt(openSubject(file.toStdString(), Inference::Sample), file);
    };
    if (!attempt(&m_window, "The pipeline was not saved.", saveAndWatch))
        return;
    saved();
    if (then)
        then();
}

void Files::adopt(const Subject& subject, const QString& file) {
    m_onDisk = subject;
    m_settling.stop();
    m_reloading.cancel();
    m_notices.dismiss(Notices::Topic::ChangedOnDisk);
    for (const QString& watched : m_watcher.files() + m_watcher.directories())
        m_watcher.removePath(watched);
    if (file.isEmpty())
        return;
    if (isPipelineFile(file) || std::holds_alternative<Script>(subject))
        m_watcher.addPaths({file, QFileInfo(file).path()});
    updatePreference("files/recent", [file](QStringList files) {
        files.prepend(file);
        files.removeDuplicates();
        return files.mid(0, mostRecent);
    });
}

void Files::reread() {
    // A file that was replaced is no longer watched.
    if (m_watcher.files().isEmpty() && QFile::exists(m_document.file()))
        m_watcher.addPath(m_document.file());
    m_reloading.start([this, file = m_document.file().toStdString()](const Job::Context& job) {
        job.deliver([this, subject = openSubject(file, Inference::Sample)] {
            if (isSame(std::exchange(m_onDisk, subject), subject))
                return m_document.isModified() ? void() : m_notices.dismiss(Notices::Topic::ChangedOnDisk);
            if (!m_document.isModified() || isSame(subject, m_document.subject()))
                return reload(subject);
            // No step in the history is what the file holds now.
            m_document.history().resetClean();
            m_notices.post(Notices::Topic::ChangedOnDisk, "The file changed on disk, and you have unsaved edits here.",
                           {{"Reload it", [this, subject] { reload(subject); }}, {"Keep my edits", [] {}}});
        });
    });
}

void Files::reload(const Subject& subject) {
    m_notices.dismiss(Notices::Topic::ChangedOnDisk);
    if (!isSame(subject, m_document.subject()))
        m_document.edit("Reload", edit::Replace{subject});
    m_document.history().setClean();
}

} // namespace shapescope::ui
