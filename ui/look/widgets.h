#pragma once

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include <functional>

class QComboBox;
class QFormLayout;
class QProgressBar;
class QScrollArea;

// Small parts that all panes are built from. A role picks a look from resources/window.qss.

namespace shapescope::ui {

/// Plain text that wraps.
QLabel* label(const QString& text, const char* role = nullptr);
/// Rich text that wraps and can be copied.
QLabel* richLabel(const QString& html, const char* role = nullptr);
QLabel* iconLabel(const QIcon& icon);
QPushButton* button(const QString& text, std::function<void()> action, const char* role = nullptr);
/// `name` is its tooltip and its accessible name.
QToolButton* iconButton(const QString& iconName, const QString& name, std::function<void()> action);
/// As narrow as the layout needs, however long its items are.
QComboBox* comboBox(const QString& name, const QStringList& items = {});
/// For a field whose changes are steps of the document's history: Undo and Redo in it go to the window.
void leaveUndoToWindow(QWidget* field);
/// Shows `done` of `total`, or only that work goes on if `total` is not positive.
void showProgress(QProgressBar& bar, qint64 done, qint64 total);
QFrame* frame(const char* role);
/// Scrolls up and down only.
QScrollArea* scrolling(QWidget* content);

QVBoxLayout* column(QWidget* owner, int margin, int spacing);
QHBoxLayout* row(std::initializer_list<QWidget*> widgets = {}, int spacing = 8);
/// Labels beside their fields, or above them where there is no room.
QFormLayout* formLayout(QWidget* owner);
/// A row that continues on the next line when it is full.
QLayout* wrappingRow(int spacing = 8);
/// Takes everything out. It is safe from within a signal of one of the widgets.
void clear(QLayout* layout);

/// A pane that is brought up to date only while it can be seen, and once for any number of changes.
class LazyPane : public QFrame {
public:
    LazyPane();
    void invalidate();

protected:
    virtual void refresh() = 0;
    void showEvent(QShowEvent* event) override;

private:
    void refreshIfDue();

    bool m_outdated = true;
};

} // namespace shapescope::ui
