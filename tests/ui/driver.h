#pragma once

#include "tests/support/scratch.h"
#include "ui/flow/flow_view.h"
#include "ui/window/main_window.h"

#include <QAbstractButton>
#include <QApplication>

namespace shapescope::testing {

/// A main window that is used as a person uses it, through mouse and key events. Each step waits until the window has
/// settled. Whatever cannot be found throws std::runtime_error, which fails the test.
class Driver {
public:
    /// Settings, caches and recovered work go to a folder of this process. Unless it `remembers`, that starts empty.
    explicit Driver(bool remembers = false);
    ~Driver();

    ui::MainWindow& window() { return *m_window; }
    const Scratch& scratch() const { return m_scratch; }
    /// Until nothing is being computed and the panes have caught up.
    void settle();

    /// The first visible widget of that class, with that accessible name if one is given, in the dialog or popup in
    /// front, or else in the window. Null if there is none.
    template <typename Widget = QWidget>
    Widget* look(const QString& name = {}) {
        for (QWidget* widget : visibleWidgets())
            if (auto* found = dynamic_cast<Widget*>(widget);
                found && (name.isEmpty() || found->accessibleName() == name))
                return found;
        return nullptr;
    }
    template <typename Widget = QWidget>
    Widget& find(const QString& name = {}) {
        Widget* found = look<Widget>(name);
        return found ? *found : throw std::runtime_error("The window shows no widget " + name.toStdString());
    }
    /// What the labels and buttons in that widget say, a line each; by default those of the dialog or window in front.
    QString text(const QString& name = {});

    /// By its text or its accessible name.
    QAbstractButton& findButton(const QString& button);

    void click(const QString& button);
    void click(QWidget& widget, QPoint point = {});
    void drag(QWidget& widget, QPoint from, QPoint to);
    /// To whatever has the keyboard: "Ctrl+Z", "Return".
    void press(const QString& keys);
    /// Clicks the field with that accessible name, and types over its text.
    void fill(const QString& field, const QString& text);
    void type(const QString& text);
    /// An item of the combo box with that accessible name.
    void choose(const QString& box, const QString& item);
    /// In the middle of the window, by the start of its title, or the first page of the group with that title.
    void showTab(const QString& title);
    /// Through the menu bar: "File/Export/The data…".
    void chooseMenu(const QString& path);
    /// Answers the file dialog in front.
    void chooseFile(const QString& path);

    void open(const QString& path);
    /// Writes that file in the scratch folder, and opens it.
    QString openText(const std::string& name, const std::string& text);
    /// Below the selected stage: the palette's first match.
    void addStage(const QString& search);
    void clickCard(int stage);
    /// The number of the first card with that title.
    int cardTitled(const QString& title);
    ui::FlowView& flow() { return *m_window->findChild<ui::FlowView*>(); }
    /// What that card and the connection below it say, a line each.
    QString card(int stage) { return flow().cards().at(stage - 1).spoken(); }
    /// Of all cards: "CIFAR-100, Batch".
    QString titles();

private:
    QWidget* front();
    QWidgetList visibleWidgets();

    Scratch m_scratch;
    std::unique_ptr<ui::MainWindow> m_window;
};

/// As QVERIFY(text.contains(part)), but a failure shows the text.
#define VERIFY_SAYS(text, part) QVERIFY2(QString(text).contains(part), qUtf8Printable(QString(text)))

} // namespace shapescope::testing
