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
    /// The same for work that was never saved, and that began from `saved`.
    void restore(const Subject& unsaved, const Subject& saved, const QString& file);
    void askToOpen();
    void askToOpenFolder();
    /// Reads the file and lists the data again. Unsaved edits stay.
    void reload();
    bool isReading() const { return m_opening.isRunning() || m_reloading.isRunning() || m_converting.isRunning(); }
    /// What the files held when they were last read or written, or when a change to them was last settled.
    const Subject& known() const { return m_known; }

    // saving.cpp

    /// Asks for a name unless the document came from a pipeline file, a script or a notebook.
    void save(const std::function<void()>& then = {});
    /// A script stays one, and a pipeline too.
    void saveAs(const std::function<void()>& then = {});
    /// Writes the stages of a script, and leaves the document as it is.
    void saveAsPipeline();
    /// The same, as tf.data code.
    void exportCode();
    /// Save needs no name.
    bool hasOwnFile() const;
    /// What Save would change, in a dialog.
    void showChanges();

    /// The latest first.
    static QStringList recent();

signals:
    /// The document, or a file that was made of it.
    void saved(const QString& file);
    void openFailed(const QString& why);

private:
    void adopt(const Subject& subject, const QString& file);
    void watch();
    void reread();
    /// Takes in what has changed only on disk, and posts a notice for the rest, whose names it gives.
    QString absorb(const Subject& disk);
    void take(const Subject& subject, bool isSaved);

    void askToOverwrite(const QString& names, const std::function<void()>& then);
    void write(const QString& file, const std::function<void()>& then);
    QString suggestedName(const QString& ending) const;
    void convert(const QString& file, const QString& ending);

    QWidget& m_window;
    Document& m_document;
    Notices& m_notices;
    QString m_wanted;
    Subject m_known;
    /// A module that has not been edited here has changed.
    bool m_isModuleChanged = false;
    QFileSystemWatcher m_watcher;
    QTimer m_settling;
    Job m_opening;
    Job m_reloading;
    Job m_converting;
};

} // namespace shapescope::ui
