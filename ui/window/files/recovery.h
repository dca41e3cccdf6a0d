#pragma once

#include "ui/window/files/files.h"

#include <QLockFile>

namespace shapescope::ui {

/// Keeps a copy of unsaved work, which only a crash leaves behind, and offers such copies at the next start.
class Recovery : public QObject {
public:
    Recovery(Document& document, Files& files, Notices& notices);
    ~Recovery() override;

    /// The latest copy that no running window holds, if there is one.
    void offer();

private:
    void keep();
    void restore(const QString& copy);

    Document& m_document;
    Files& m_files;
    Notices& m_notices;
    QString m_copy;
    QLockFile m_lock;
    QTimer m_pause;
};

} // namespace shapescope::ui
