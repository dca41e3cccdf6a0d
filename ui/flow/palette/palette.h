#pragma once

#include "ui/flow/palette/entries.h"

#include <QFrame>

class QLineEdit;
class QListWidget;

namespace shapescope::ui {

/// A popup to search for a stage and insert it below the stage `after`. It deletes itself when it is closed.
class Palette : public QFrame {
    Q_OBJECT

public:
    Palette(QWidget* parent, const Inspection& inspection, int after);

    /// As near to that point of the screen as its parent's window allows.
    void popUp(const QPoint& point);

signals:
    void inserted();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void list();
    void choose(int row);

    Document& m_document;
    int m_after;
    std::vector<PaletteEntry> m_entries;
    std::vector<PaletteEntry> m_listed;
    QLineEdit* m_search;
    QListWidget* m_list;
};

} // namespace shapescope::ui
