#pragma once

#include "ui/document/document.h"
#include "ui/window/notices/notices.h"

#include <QFileSystemWatcher>
#include <QTimer>

namespace shapescope::ui {

/// Opens and saves the document, keeps unsaved work from being lost, and follows the file when it changes on disk.
class Files : public QObject {
    Q_OBJECT

public:
    Files(QWidget& window, Document& document, Notices& notices);

    /// Calls `then` at once if nothing is unsaved, and otherwise once the person has saved or given up their edits.
    void guard(const std::function<void()>& then);
    /// A pipeline, a script, a notebook, or a data file or folder.
    void open(const QString& path);
    void openUntitled(const Subject& subject);
    /// Replaces the document without asking.
    void replaceDocument(const Subject& subject, const QString& file);
    void askToOpen();
    void askToOpenFolder();
    bool isReading() const { return m_opening.isRunning() || m_reloading.isRunning(); }

    /// Asks for a name unless the document came from a pipeline file.
    void save(const std::function<void()>& then = {});
    void saveAs(const std::function<void()>& then = {});

    /// The latest first.
    static QStringList recent();

signals:
    void saved();
    void openFailed(const QString& why);

private:
    void write(const QString& file, const std::function<void()>& then);
    void adopt(const Subject& subject, const QString& file);
    void reread();
    void reload(const Subject& subject);

    QWidget& m_window;
    Document& m_document;
    Notices& m_notices;
    QString m_wanted;
    /// What the file held when it was last read or written.
    Subject m_onDisk;
    QFileSystemWatcher m_watcher;
    QTimer m_settling;
    Job m_opening;
    Job m_reloading;
};

} // namespace shapescope::ui
